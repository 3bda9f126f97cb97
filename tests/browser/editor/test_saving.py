"""No edit is lost, made twice or laid over someone else's."""

import re

from playwright.sync_api import expect
from tests.browser.editor.driver import Editor

EDITS = re.compile(r"/edits$")


def test_undo_and_redo_survive_a_reload_and_the_history_names_the_author(editor):
    before = editor.stored()
    editor.press("s")
    editor.drag((140, 20), (140, 100))
    after = editor.stored()
    editor.reload().press("Control+z")
    assert editor.stored() == before
    editor.reload().press("Control+y")
    assert editor.stored() == after != before
    author = editor.get(f"/images/{editor.image_id}/edits")["items"][0]["user"]
    expect(editor.tab("History").get_by_role("listitem").last).to_have_text(
        re.compile(rf"Split particle \d+ into 2 pieces{author}, .*\d\d:\d\d")
    )


def test_a_failed_save_is_shown_and_retried_in_order(editor, expected_errors):
    expected_errors.append("503")
    editor.page.route(EDITS, lambda route: route.fulfill(status=503))
    editor.click((60, 60))
    editor.press("4", "5")
    editor.shows("#unsaved", "2 edits not saved")
    editor.shows("#save-status", "Not saved")
    editor.page.unroute(EDITS)
    assert editor.stored()[1]["class"] == "unusable"
    expect(editor.page.locator("#unsaved")).to_be_empty()


def test_an_edit_whose_answer_was_lost_outlives_the_page_and_is_made_once(editor, expected_errors):
    expected_errors.append("ERR_FAILED")
    editor.page.route(EDITS, lambda route: (route.fetch(), route.abort()))
    editor.press("p")
    editor.click((40, 200), (90, 200), (90, 250))
    editor.press("Enter")
    editor.shows("#unsaved", "1 edit not saved")
    editor.press("v")
    editor.click((60, 60))
    editor.press("Delete")
    context = editor.page.context
    editor.page.close()
    later = Editor(context.new_page(), editor.sample_id, editor.image_id).open()
    assert set(later.stored()) == {2, 3, 4, 5, 6}
    later.shows("#count", "5 particles")


def test_the_second_of_two_people_on_one_particle_is_told(editor, colleague, expected_errors):
    expected_errors.append("409")
    expected_errors.append(r"status of 404 .*/particles/2\?")  # its sizes may be asked for just after it is split
    # The colleague is in the middle of a cut when the particle is changed.
    colleague.press("s")
    colleague.click((140, 20))
    editor.click((140, 60))
    editor.press("4")
    changed = editor.stored()
    colleague.click((140, 100))
    colleague.press("Enter")
    expect(colleague.page.get_by_role("alert").filter(has_text="changed this particle")).to_contain_text("not applied")
    assert colleague.stored() == changed
    colleague.drag((140, 20), (140, 100))
    assert set(colleague.stored()) == {1, 3, 4, 5, 6, 7}
    editor.shows("#toasts", "Particle 2 has just been changed")
    editor.shows("#count", "6 particles")


def test_analysing_again_keeps_the_edits(editor):
    editor.press("p")
    editor.click((40, 200), (90, 200), (90, 250))
    editor.press("Enter")
    drawn = editor.stored()[6]["outline"]
    editor.tab("Image").get_by_role("button", name="Analyse again").click()
    editor.page.get_by_role("dialog").get_by_role("button", name="Analyse again").click()
    # The model finds the two discs that had no outline.
    expect(editor.page.locator("#count")).not_to_have_text("6 particles")
    assert editor.stored()[6]["outline"] == drawn
