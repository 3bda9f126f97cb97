"""The guided review, one key at a time."""

from itertools import groupby

import numpy as np
import pytest
from playwright.sync_api import expect
from tests.browser.editor.driver import SIZE, Editor
from tests.browser.editor.staging import scattered


@pytest.fixture
def reviewer(open_editor):
    rng = np.random.default_rng(0)
    return open_editor([scattered(rng, 8, *SIZE) for _ in range(2)], *SIZE, name="review")


def review_of(reviewer):
    return reviewer.get(f"/samples/{reviewer.sample_id}/review")


def on_show(reviewer):
    """The image and the particle that the page asks about, or None at the end."""
    page = reviewer.page
    question = page.locator("#review-class").filter(has_text="Is it", visible=True)
    end = page.get_by_role("link", name="See the results")
    expect(question.or_(end)).to_be_visible()
    if end.is_visible():
        return None
    title = page.locator("#particle-panel h2").inner_text()
    return int(page.get_by_label("Image", exact=True).input_value()), int(title.removeprefix("Particle "))


def class_of(reviewer, shown):
    return reviewer.stored(shown[0])[shown[1]]["class"]


def test_one_key_decides_and_undo_goes_back_even_after_a_reload(reviewer):
    most = review_of(reviewer)["queue"][0]
    first = on_show(reviewer)
    assert first == (most["image_key"], most["id"])
    before = class_of(reviewer, first)
    reviewer.press("5")
    assert class_of(reviewer, first) == "unusable"
    second = on_show(reviewer)
    reviewer.press("q")
    third = on_show(reviewer)
    reviewer.press("Delete")
    assert class_of(reviewer, third) == "discard"
    assert len({first, second, third}) == 3

    reviewer.reload()
    assert on_show(reviewer) == second
    for _ in range(2):
        with reviewer.page.expect_response("**/undo"):
            reviewer.press("Control+z")
    assert on_show(reviewer) == first
    assert class_of(reviewer, first) == before
    assert review_of(reviewer)["reviewed"] == 0


def test_a_stray_click_does_not_lose_the_particle_under_review(reviewer):
    asked = on_show(reviewer)
    reviewer.press(".")
    assert on_show(reviewer) != asked
    reviewer.button("Back to it").click()
    assert on_show(reviewer) == asked


def test_the_queue_stops_when_it_no_longer_matters_and_the_audit_follows(reviewer):
    asked, reasons = [], []
    while shown := on_show(reviewer):
        assert shown not in asked
        asked.append(shown)
        reasons.append("at random" in reviewer.page.locator("#review-reason").inner_text())
        reviewer.press("Enter")
    review = review_of(reviewer)
    assert review["enough"]
    assert review["reviewed"] == len(asked)
    assert [at_random for at_random, _ in groupby(reasons)] in ([False, True], [False, True, False])
    assert {(item["image_key"], item["id"]) for item in review["audit"]["items"]} <= set(asked)
    reviewer.shows("#cover", "The review is complete")
    reviewer.shows("#review-steps", "Passed")
    image_id = asked[-1][0]
    before = reviewer.stored(image_id)
    reviewer.press("Control+a", "Delete")
    assert reviewer.stored(image_id) == before


@pytest.mark.parametrize("name", ["editor", "review"])
def test_an_empty_sample_leads_to_the_upload(page, served, name):
    sample_id = served.api.post("/samples", json={"name": "Empty"}).json()["id"]
    page.goto(f"/samples/{sample_id}/{name}")
    Editor(page, sample_id, None).press("a", "Enter", "Control+z", "PageDown", "i")
    page.get_by_role("link", name="Add images").click()
    expect(page).to_have_url(f"/samples/{sample_id}/images")
