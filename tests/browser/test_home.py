import re

from playwright.sync_api import expect
from tests.browser.reading import choose, confirm, download, numbers, sample_id_of


def test_an_uploaded_image_gives_on_the_page_the_result_of_the_api(page, served, scenes):
    page.set_input_files("#files", scenes[:2])
    sample_id = sample_id_of(page)
    expect(page.locator("#sample-name")).to_have_text("field")
    expect(page.get_by_role("row", name="field-1.tif")).to_contain_text("5.000 nm/px")
    page.get_by_role("link", name="See the results").click()

    median = served.api.get(f"/samples/{sample_id}/summary.json").json()["statistics"]["feret_min_nm"]["d50"]
    expect(page.locator("#median")).to_contain_text("nm")
    assert numbers(page.locator("#median").inner_text()) == [median["value"]]
    assert numbers(page.locator("#median + p").inner_text())[1:3] == median["interval_95"]
    expect(page.locator("#headline-d50")).to_have_text(page.locator("#median").inner_text())
    # The powder's median diameter is 140 nm, and a minimum Feret is somewhat less.
    assert 95 < median["value"] < 150
    expect(page.locator("#verdict")).to_have_text("Inconclusive")
    expect(page.locator("#figures")).to_contain_text("Too few particles")


def test_the_example_opens_a_sample_of_calibrated_images(page, served):
    page.get_by_role("button", name="Try an example").click()
    sample_id = sample_id_of(page)
    expect(page.locator("#images tbody tr").first).to_contain_text("nm/px")
    page.close()  # or it would ask for the deleted sample
    served.api.delete(f"/samples/{sample_id}").raise_for_status()  # spares the rest of its analysis


def test_a_sample_is_made_found_renamed_archived_and_deleted(page):
    page.get_by_role("button", name="New sample").click()
    page.get_by_label("Name", exact=True).fill("Anatase 17")
    page.get_by_label("Lot", exact=True).fill("K-204")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No images yet")).to_be_visible()

    page.get_by_role("link", name="Samples").click()
    page.get_by_role("searchbox").fill("k-204")
    rows = page.locator("#samples tbody tr")
    expect(rows).to_have_text([re.compile("Anatase 17")])
    choose(page, "Actions for Anatase 17", "Rename…")
    page.get_by_label("Name", exact=True).fill("Rutile 17")
    confirm(page, "Save")
    choose(page, "Actions for Rutile 17", "Archive")
    expect(page.get_by_text("No match")).to_be_visible()

    page.get_by_label("Archived").check()
    choose(page, "Actions for Rutile 17", "Delete…")
    confirm(page, "Cancel")
    expect(rows).to_have_count(1)
    choose(page, "Actions for Rutile 17", "Delete…")
    confirm(page, "Delete")
    expect(page.get_by_text("No match")).to_be_visible()


def test_the_list_and_the_results_say_whether_a_sample_is_approved(page, served, analysed, scenes):
    sample_id = analysed("For approval", {"a.tif": scenes[0]})
    page.goto(f"/samples/{sample_id}/results")
    expect(page.get_by_role("link", name="Draft")).to_have_attribute("href", f"/samples/{sample_id}/audit")
    served.api.post(f"/samples/{sample_id}/approvals", json={}).raise_for_status()
    page.get_by_role("link", name="Samples").click()
    row = page.get_by_role("row", name="For approval")
    expect(row).to_contain_text("Approved, revision 1")
    row.get_by_role("link", name="For approval").click()
    expect(page.get_by_role("link", name="Approved, revision 1")).to_be_visible()


def test_a_downloaded_archive_opens_to_the_same_result(page, measured, tmp_path):
    page.goto(f"/samples/{measured}/results")
    median = page.locator("#headline-d50").inner_text()
    download(page, "Download", "Archive of the whole sample").save_as(tmp_path / "sample.zip")

    page.goto("/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open an archive").click()
    chooser.value.set_files(tmp_path / "sample.zip")
    assert sample_id_of(page) != measured
    expect(page.locator("#headline-d50")).to_have_text(median)
