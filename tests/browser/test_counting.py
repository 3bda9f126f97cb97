"""What the pages set apart: unlike images, silica, outliers and whole outlines."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect
from tests.browser.editor.driver import SIZE, Editor
from tests.browser.editor.staging import PIXEL_NM, Disc, scattered, stage
from tests.browser.reading import choose, confirm, numbers

TWELVE = [Disc(40 + 62 * (place % 6), 50 + 70 * (place // 6), 20 + place / 10, p_silica=0.01) for place in range(12)]
FOUR = [Disc(60 + 90 * place, 230, 10, p_silica=0.01) for place in range(4)]


def expect_counted(page, count):
    expect(page.locator("#headline dd").last).to_have_text(str(count))


def test_an_unlike_image_is_named_on_each_page_and_counts_once_accepted(page, served):
    sample_id, (unlike, _) = stage(served.lab, [FOUR, TWELVE], *SIZE, unlike=["transmission"])
    reason = "It looks like a transmission image"
    page.goto(f"/samples/{sample_id}/results")
    expect(page.locator("#gaps")).to_contain_text(f"discs-1.tif is held out of this result. {reason}")
    expect_counted(page, 12)

    page.get_by_role("link", name="Check the outlines").click()
    Editor(page, sample_id, unlike).ready().shows("#image-notice", reason)
    page.get_by_role("button", name="Accept…").click()
    confirm(page, "Accept")
    expect_counted(page, 16)
    expect(page.locator("#image-notice")).to_be_empty()

    page.get_by_role("link", name="Images").click()
    row = page.get_by_role("row", name="discs-1.tif")
    expect(row).to_contain_text(f"{reason}; accepted by")
    choose(page, "Actions for discs-1.tif", "Hold it out again")
    expect(row).to_contain_text("Held out")
    expect(page.locator("#notices")).to_contain_text("discs-1.tif")
    expect_counted(page, 12)


def test_a_sample_whose_only_image_is_held_out_says_so_on_its_results(page, served):
    sample_id, _ = stage(served.lab, [TWELVE], *SIZE, unlike=["defocus"])
    page.goto(f"/samples/{sample_id}/results")
    expect(page.locator("#state")).to_contain_text("unlike the training data")
    page.get_by_role("link", name="Go to the images").click()
    expect(page.get_by_role("row", name="discs-1.tif")).to_contain_text("far out of focus")
    page.get_by_role("button", name="Accept…").click()
    confirm(page, "Accept")
    page.get_by_role("link", name="See the results").click()
    expect(page.locator("#median")).to_contain_text("nm")
    expect(page.locator("#gaps")).to_be_empty()


def test_silica_is_left_out_on_request_and_a_person_can_overrule_it(page, served):
    silica = [replace(disc, p_silica=0.9) for disc in FOUR]
    sample_id, (image_id,) = stage(served.lab, [TWELVE + silica], *SIZE)
    page.goto(f"/samples/{sample_id}/results")
    page.get_by_role("button", name="Count TiO₂ only").click()
    expect(page.locator("#tally").get_by_role("row", name="Silica")).to_contain_text("−4")
    page.locator("#method").click()
    expect(page.get_by_role("checkbox", name="TiO₂ only")).to_be_checked()

    editor = Editor(page, sample_id, image_id).open(f"?image={image_id}&particle=13")
    editor.shows("#counting", "Not counted: silica, not TiO₂")
    editor.shows("#material", "Mark as TiO₂")
    editor.press("u")
    expect_counted(page, 13)
    editor.shows("#material", "Mark as silica")


def test_an_outsize_particle_stretches_the_distribution_only_on_request(page, served):
    small = scattered(np.random.default_rng(0), 500, *SIZE)
    sample_id, _ = stage(served.lab, [small, [Disc(200, 150, 30)]], *SIZE)
    page.goto(f"/samples/{sample_id}/results")
    chart = page.get_by_role("img", name="Distribution", exact=True)
    expect(chart.locator(".xtick").first).to_be_attached()
    end_nm = "(chart) => chart.layout.xaxis.range[1]"
    assert 2 * PIXEL_NM * max(disc.radius for disc in small) < chart.evaluate(end_nm) < 60
    page.get_by_label("Show the largest").check()
    page.wait_for_function("(chart) => chart.layout.xaxis.range[1] >= 120", arg=chart.element_handle())


def test_the_whole_outline_rule_counts_a_masked_particle_at_its_whole_size(page, served):
    masked = Disc(200, 220, 20, p_fully_imaged=0.01, whole_ratio=1.5)
    sample_id, _ = stage(served.lab, [[*TWELVE, masked]], *SIZE)
    page.goto(f"/samples/{sample_id}/results")
    expect_counted(page, 12)
    page.locator("#method").click()
    page.get_by_role("radio", name="With masked particles, whole").check()
    confirm(page, "Apply")
    expect_counted(page, 13)
    row = page.locator("#particles").get_by_role("row", name="#13")
    expect(row).to_contain_text("whole outline")
    assert numbers(row.locator("td").nth(5).inner_text())[0] == 1.5 * 40 * PIXEL_NM
