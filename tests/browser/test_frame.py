"""What holds on every page."""

import re
import socket

from playwright.sync_api import expect
from tests.browser.reading import download, sample_id_of
from tests.served import serve

AWKWARD = "=1+1 <b>x</b> #let a = 1 ../x TiO₂ µ é 二氧化钛 &amp;"
FILE_NAME = "<b>é二<i>.tif"
SOME_TEXT = re.compile(r"\S")


def test_awkward_names_stay_text(page, analysed, measured, scenes):
    sample_id = analysed(AWKWARD, {FILE_NAME: scenes[0]}, lot="<i>lot</i>", notes="<b>notes</b>")
    places = {
        "/": ("#samples", AWKWARD),
        f"/compare?sample={sample_id}&sample={measured}": (".legendtext", "=1+1 <b>x</b>"),
        f"/samples/{sample_id}/images": ("#images", FILE_NAME),
        f"/samples/{sample_id}/charts": ("[aria-label='Median of each image']", FILE_NAME),
        f"/samples/{sample_id}/results": ("#particles tbody", FILE_NAME),
    }
    for path, (selector, text) in places.items():
        page.goto(path)
        expect(page.locator(selector).first).to_contain_text(text)
        expect(page.locator("b, i")).to_have_count(0)
    assert page.title().startswith(AWKWARD)
    assert "TiO₂ µ é 二氧化钛" in download(page, "Download", "Particles (CSV)").suggested_filename


def test_every_page_fits_a_laptop_and_names_its_controls(page, measured):
    ready = {
        "/": "#samples tbody",
        "/methods": "#methods :is(table, h2)",
        "/models": "#packs tbody",
        f"/compare?sample={measured}": "#candidates input",
        f"/samples/{measured}/images": "#images tbody",
        f"/samples/{measured}/results": "#particles tbody",
    }
    for path, selector in ready.items():
        page.goto(path)
        page.locator(selector).first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        for role in ("button", "link", "combobox", "textbox", "searchbox", "checkbox", "radio"):
            expect(page.get_by_role(role, name=SOME_TEXT)).to_have_count(page.get_by_role(role).count())


def test_a_viewer_is_offered_nothing_that_changes_a_sample(page, open_page, served, measured):
    viewer = open_page(served.link_for("viewer"))
    offers = {
        "/": ("#samples tbody", ["Choose files", "Try an example", "New sample"]),
        "/methods": ("#methods :is(table, h2)", ["New method"]),
        "/models": ("#packs tbody", ["Fine-tune"]),
        f"/samples/{measured}/images": ("#images tbody", ["Choose files", "nm/px", "Import outlines", "lot and notes"]),
        f"/samples/{measured}/results": ("#budget tbody", ["Enter the calibration term"]),
    }
    for path, (ready, names) in offers.items():
        for one, offered in ((page, True), (viewer, False)):
            one.goto(path)
            one.locator(ready).first.wait_for()
            assert [name for name in names if bool(one.get_by_role("button", name=name).count()) != offered] == []
    viewer.get_by_role("button", name="Method").click()
    expect(viewer.get_by_label("Particles for a verdict")).to_have_value("10")
    expect(viewer.get_by_role("dialog").get_by_role("button")).to_have_text(["Close"])


def test_the_api_is_documented_with_no_network(page):
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.locator(".opblock-summary-path").filter(has_text="{sample_id}/summary.json")).to_be_visible()


def test_a_stranger_is_told_how_to_sign_in(open_page, served, measured, expected_errors):
    expected_errors.append("status of 401")
    page = open_page(f"{served.url}/samples/{measured}/results")
    expect(page.get_by_role("heading", name="Open your sign-in link")).to_be_visible()
    assert "Measured powder" not in page.content()


def test_a_missing_sample_gets_a_page_that_leads_home(page, expected_errors):
    expected_errors.append("status of 404")
    page.goto("/samples/999999/results")
    expect(page.locator("main")).to_contain_text("There is no sample 999999")
    page.get_by_role("link", name="Go to the samples").click()
    expect(page.get_by_role("button", name="New sample")).to_be_visible()


def test_the_pages_work_under_a_sub_path(open_page, scenes, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    root = f"http://127.0.0.1:{port}/sem"
    with serve(tmp_path, "--no-worker", port=port, public_url=root) as served:
        page = open_page(served.sign_in_url)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.set_input_files("#files", scenes[0])
        sample_id_of(page)
        page.get_by_role("button", name="Cancel the analysis").click()
        expect(page.get_by_role("row", name="field-1.tif")).to_contain_text("Cancelled")
        page.get_by_role("button", name="Retry all").click()
        expect(page.get_by_role("row", name="field-1.tif")).to_contain_text("Waiting")
        for link, text in [("Results", "is being analysed"), ("Compare", "Choose two"), ("Methods", "No saved method")]:
            page.get_by_role("link", name=link, exact=True).click()
            expect(page.locator("main")).to_contain_text(text)
        page.close()
    assert requested
    assert [url for url in requested if not url.startswith(f"{root}/")] == []
