import csv
import json
import re
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from tests.browser.reading import choose, confirm, download, numbers


@pytest.fixture
def summary(page, served, measured):
    """What the page, which is at the results, should show."""
    page.goto(f"/samples/{measured}/results")
    expect(page.locator("#result")).to_be_visible()
    return served.api.get(f"/samples/{measured}/summary.json").json()


def cells(page, table, row):
    return page.locator(table).get_by_role("row", name=re.compile(f"^{row}")).locator("td").all_inner_texts()


def test_statistics_and_budget_follow_the_chosen_measurand(page, summary):
    page.get_by_label("Measurand", exact=True).select_option("ecd_nm")
    page.get_by_role("radio", name="D90").check()
    d90 = summary["statistics"]["ecd_nm"]["d90"]
    assert numbers(" ".join(cells(page, "#statistics", "D90"))) == [d90["value"], d90["u"], *d90["interval_95"]]
    for term in ("sampling", "ensemble", "blur", "segmentation", "selection"):
        assert numbers(cells(page, "#budget", term.capitalize())[0]) == [d90["budget"][term]]
    assert cells(page, "#budget", "Calibration")[0] == "not evaluated"


def test_the_results_show_the_distribution_and_each_image_with_its_outlines(page, served, measured, summary):
    expect(page.locator("#overview .bars .point").first).to_be_attached()
    second = served.api.get(f"/samples/{measured}/images").json()[1]
    page.locator("#overview").get_by_role("button", name="Next page").click()
    picture = page.get_by_role("link", name="Open field-2.tif in the editor")
    expect(picture).to_be_visible()
    rings = sum(path.get_attribute("d").count("M") for path in picture.locator("path").all())
    assert rings == second["particle_count"]


def test_the_tally_adds_up_and_leads_to_its_particles(page, summary):
    counts = page.locator("#tally tbody td.number").all_inner_texts()
    detected, *steps, counted = [int(text.replace("−", "-")) for text in counts]
    assert (detected, counted) == (summary["counts"]["detected"], summary["counts"]["counted"])
    assert detected + sum(steps) == counted
    expect(page.locator("#rules tbody tr")).to_have_count(len(summary["counting_rules"]))
    expect(page.locator("#verdicts tbody tr")).to_have_count(len(summary["verdicts"]))

    page.locator("#tally").get_by_role("button", name="Cut by the frame").click()
    cut = summary["counts"]["excluded"]["cut_by_frame"]
    expect(page.locator("#particles .pager")).to_contain_text(re.compile(f"of {cut}$"))


def test_the_particle_table_sorts_filters_and_leads_to_the_editor(page, served, measured, summary):
    rows = list(
        csv.DictReader(served.api.get(f"/samples/{measured}/particles.csv").content.decode("utf-8-sig").splitlines())
    )
    small = [row for row in rows if float(row["feret_min_nm"]) < 120.5]
    largest = max(small, key=lambda row: float(row["ecd_nm"]))
    page.get_by_label("Below", exact=True).fill("120,5")
    expect(page.locator("#particles .pager")).to_contain_text(re.compile(f"of {len(small)}$"))
    for order in ("ascending", "descending"):
        page.get_by_role("button", name="ECD (nm)").press("Enter")
        expect(page.get_by_role("columnheader", name="ECD (nm)")).to_have_attribute("aria-sort", order)

    first = page.locator("#particles tbody a").first
    expect(first).to_have_text(f"{largest['image']}#{largest['id']}")
    expect(first).to_have_attribute("href", re.compile(rf"/editor\?image=\d+&particle={largest['id']}$"))


def test_each_download_is_the_file_that_it_says(page, served, measured, summary):
    table = download(page, "Download", "Particles (CSV)")
    assert table.suggested_filename.endswith(".csv")
    assert table.path().read_bytes() == served.api.get(f"/samples/{measured}/particles.csv").content
    assert b";ecd_nm;" in download(page, "Download", "Particles (CSV with decimal commas)").path().read_bytes()
    assert "xl/workbook.xml" in zipfile.ZipFile(download(page, "Download", "Workbook (Excel)").path()).namelist()
    for item in ("Outlines (ImageJ ROIs)", "Label images (TIFF)", "Overlays (PNG)"):
        assert len(zipfile.ZipFile(download(page, "Download", item).path()).namelist()) == 3
    numbers_file = download(page, "Download", "Summary (JSON)")
    assert numbers_file.suggested_filename == "Measured powder summary.json"
    assert json.loads(numbers_file.path().read_bytes())["statistics"] == summary["statistics"]
    assert len(json.loads(download(page, "Download", "Outlines (COCO)").path().read_bytes())["images"]) == 3
    report = download(page, "PDF report", "En français")
    assert report.suggested_filename == "Measured powder rapport.pdf"
    assert report.path().read_bytes().startswith(b"%PDF")


def test_a_saved_method_fills_the_budget_and_adds_a_verdict(page, served, analysed, scenes):
    page.goto("/methods")
    page.get_by_role("button", name="New method").click()
    page.get_by_label("Name", exact=True).fill("Certified")
    page.get_by_label("Calibration (%)").fill("1,5")
    page.get_by_label("Particles for a verdict").fill("10")
    page.get_by_label("At most").fill("400")
    confirm(page, "Save")
    expect(page.get_by_role("row", name="Certified")).to_contain_text("1.5 %")

    sample_id = analysed("With a method", {"a.tif": scenes[0]})
    page.goto(f"/samples/{sample_id}/results")
    page.get_by_role("button", name="Enter the calibration term").click()
    page.get_by_label("Start from").select_option(label="Certified")
    confirm(page, "Apply")
    expect(page.locator("#method-name")).to_have_text("Method: Certified")
    median = served.api.get(f"/samples/{sample_id}/summary.json").json()["headline"]["median"]["value"]
    assert numbers(cells(page, "#budget", "Calibration")[0]) == [0.015 * median]
    expect(page.locator("#verdicts").get_by_role("row", name="Own limit")).to_contain_text("Meets the criterion")


def test_an_empty_field_says_that_there_are_too_few_particles(page, analysed, served, tmp_path):
    Image.fromarray(np.random.default_rng(0).normal(128, 3, (128, 128)).astype(np.uint8)).save(tmp_path / "empty.png")
    sample_id = analysed("Empty field", {"empty.png": tmp_path / "empty.png"})
    page.goto(f"/samples/{sample_id}/results")
    expect(page.locator("#state")).to_contain_text("scale")

    (image,) = served.api.get(f"/samples/{sample_id}/images").json()
    served.api.put(f"/images/{image['id']}/scale", json={"pixel_size": "5 nm"}).raise_for_status()
    page.reload()
    expect(page.locator("#verdict")).to_have_text("Inconclusive")
    assert not re.search("NaN|undefined|null", page.locator("main").inner_text())
    page.get_by_role("link", name="Charts").click()
    expect(page.get_by_text("Too few particles").first).to_be_visible()


def test_a_result_that_cannot_be_loaded_can_be_tried_again(page, measured, expected_errors):
    expected_errors.append("ERR_FAILED")
    page.route("**/summary.json", lambda route: route.abort(), times=1)
    page.goto(f"/samples/{measured}/results")
    expect(page.locator("#state")).to_contain_text("The server cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#median")).to_contain_text("nm")


def test_the_charts_show_any_measurand_and_a_bar_shows_its_particles(page, served, measured):
    page.goto(f"/samples/{measured}/charts")
    expect(page.locator(".js-plotly-plot")).to_have_count(7)
    page.get_by_label("Measurand").select_option("ecd_nm")
    distribution = page.get_by_role("img", name="Distribution", exact=True)
    expect(distribution).to_contain_text("ECD (nm)")

    counts = served.api.get(f"/samples/{measured}/charts/histogram?measurand=ecd_nm").json()["columns"]["count"]
    index = next(index for index, count in enumerate(counts) if 2 <= count <= 24)
    distribution.locator(".bars .point").nth(index).click(force=True)  # plotly's own layer lies over the bars
    expect(page.locator(".gallery a")).to_have_count(counts[index])
    confirm(page, "Close")

    choose(page, "Numbers and downloads: Distribution", "Show the numbers")
    expect(page.get_by_role("dialog").locator("tbody tr")).to_have_count(len(counts))
    confirm(page, "Close")
    assert (
        len(download(page, "downloads: Distribution", "Histogram (CSV)").path().read_bytes().splitlines())
        == len(counts) + 1
    )
    assert download(page, "downloads: Distribution", "Picture (PNG)").path().read_bytes().startswith(b"\x89PNG")


def test_on_a_logarithmic_axis_areas_are_still_shares(page, measured):
    page.goto(f"/samples/{measured}/charts?axis=log&weighting=volume")
    distribution = page.get_by_role("img", name="Distribution", exact=True)
    expect(distribution).to_contain_text("Density by volume (per decade)")
    traces = {trace["name"]: trace for trace in distribution.evaluate("(chart) => chart.data")}
    middles, widths, heights = (np.array(traces["Histogram"][key]) for key in ("x", "width", "y"))
    assert heights @ np.log10((middles + widths / 2) / (middles - widths / 2)) == pytest.approx(1)
    # The curve stops three bandwidths past the extreme sizes, and is summed over 200 points.
    assert np.trapezoid(traces["Density"]["y"], np.log10(traces["Density"]["x"])) == pytest.approx(1, abs=0.01)


def test_a_powder_twice_as_large_is_found_different(page, served, analysed, measured, scenes):
    larger = analysed("Twice as large", {"a.tif": scenes[0]}, lot="B", method={"size_max_nm": 5000})
    (image,) = served.api.get(f"/samples/{larger}/images").json()
    served.api.put(f"/images/{image['id']}/scale", json={"pixel_size": "10 nm"}).raise_for_status()
    page.goto(f"/compare?sample={measured}")
    expect(page.get_by_text("Choose one more sample")).to_be_visible()
    page.get_by_role("checkbox", name="Twice as large").check()

    row = page.locator("#differences").get_by_role("row", name="Twice as large")
    expect(row).to_contain_text("Different")
    expect(row).to_contain_text("Not the reference's size range")
    difference = served.api.get("/compare", params={"first": measured, "second": larger}).json()["difference"]
    shown = cells(page, "#differences", "Twice as large")[2:4]
    assert numbers(" ".join(shown)) == [difference["value"], *difference["interval_95"]]
    expect(page.locator(".legendtext")).to_have_text(["Measured powder", "Twice as large, lot B"] * 2)
