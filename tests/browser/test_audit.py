"""A sample's Audit tab."""

from playwright.sync_api import expect
from tests.api.bench import noise, publish, squares, tiff


def test_a_sample_is_approved_and_an_edit_makes_it_a_draft_again(open_page, served):
    api = served.api
    sample = api.post("/samples", json={"name": "To approve"}).json()["id"]
    image = api.post(f"/samples/{sample}/images", files={"files": ("<b>a.tif", tiff(noise()))}).json()[0]["id"]
    api.post(f"/samples/{sample}/cancel").raise_for_status()
    publish(served.lab, image, squares())

    analyst, page = open_page(served.link_for("analyst")), open_page(served.link_for("approver", "<i>Head</i>"))
    for one in (analyst, page):
        one.goto(f"/samples/{sample}/audit")
        expect(one.locator("#standing")).to_contain_text("Draft")
    expect(analyst.get_by_role("button", name="Approve")).to_have_count(0)
    analyst.close()
    expect(page.locator("#effect")).to_contain_text("No edit is in force")

    page.get_by_role("button", name="Approve…").click()
    median = page.locator("#headline-d50").inner_text()
    expect(page.get_by_role("dialog")).to_contain_text(median)
    page.get_by_label("Comment").fill("Outlines checked")
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator("#standing")).to_have_text("Approved, revision 1")
    expect(page.locator("#trail tbody tr").first).to_contain_text("<i>Head</i>ApprovedRevision 1: Outlines checked")

    api.post(f"/images/{image}/edits", json={"kind": "delete", "particle_ids": [1, 2, 3, 4]}).raise_for_status()
    page.reload()
    expect(page.locator("#approval")).to_contain_text("has changed since revision 1")
    expect(page.locator("#approval tbody")).to_contain_text(median)
    effect = api.get(f"/samples/{sample}/edit-effect").json()
    shift = f"+{100 * (effect['d50_nm'] / effect['model_d50_nm'] - 1):.1f} %"
    expect(page.get_by_role("row", name="Whole sample")).to_contain_text(shift)
    expect(page.locator("#trail tbody tr").first).to_contain_text("<b>a.tifDelete particles 1, 2, 3, 4")

    page.get_by_role("button", name="Files of revision 1").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Report (PDF)").click()
    assert saved.value.suggested_filename == "To approve revision 1 report.pdf"
    assert saved.value.path().read_bytes() == api.get(f"/samples/{sample}/approvals/1/report.pdf").content
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
