"""Looking at an image, which changes nothing."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from tests.browser.editor.driver import DISCS, SIZE, Editor
from tests.browser.editor.staging import PIXEL_NM, Disc, stage


def colours_around(editor, point):
    """The screen's red, green and blue within three of its pixels of a point of the image."""
    ((x, y),) = editor.on_screen(point)
    shot = editor.page.screenshot(clip={"x": round(x) - 3, "y": round(y) - 3, "width": 7, "height": 7})
    return np.array(Image.open(io.BytesIO(shot)).convert("RGB"), float).reshape(-1, 3)


def tint(editor, point):
    """How far from grey it gets there."""
    return np.ptp(colours_around(editor, point), axis=1).max()


def zoom(editor):
    (x0, _), (x1, _) = editor.on_screen((0, 0), (1, 0))
    return x1 - x0


def test_a_link_opens_at_its_particle_with_sizes_probabilities_and_density(editor):
    editor.open(f"?image={editor.image_id}&particle=5")
    editor.shows("#particle-panel h2", "Particle 5")
    expect(editor.page.get_by_role("button", name="Masked")).to_contain_text("70")
    ecd = editor.page.get_by_role("button", name="ECD")
    expect(ecd).to_contain_text("±")
    value, u = map(float, re.findall(r"[\d.]+", ecd.inner_text()))
    assert value == pytest.approx(24 * PIXEL_NM, abs=0.2)
    assert u == pytest.approx(editor.stored()[5]["u_ecd_nm"], abs=0.06)
    ecd.click()
    expect(editor.page.get_by_role("img", name="ECD: where the true value lies")).to_be_visible()


def test_the_scale_bar_and_the_ruler_are_true_at_any_zoom(editor):
    whole = zoom(editor)
    editor.press("+", "+")
    editor.drag((200, 150), (180, 140), button="right")
    assert zoom(editor) == pytest.approx(2.25 * whole)
    bar = editor.page.locator("#scale-bar")
    length_nm = float(bar.inner_text().removesuffix(" nm"))
    assert bar.bounding_box()["width"] == pytest.approx(length_nm / PIXEL_NM * zoom(editor), abs=0.1)
    editor.press("0", "l")
    editor.click((100, 150), (130, 190))
    measured_nm = float(re.search(r"([\d.]+) nm", editor.page.locator("#hint").inner_text())[1])
    assert measured_nm == pytest.approx(50 * PIXEL_NM, abs=1.5)


def test_outlines_lie_on_the_image_and_follow_colouring_filters_and_edits(editor):
    expect(editor.page.locator(".micrograph canvas")).to_be_visible()
    expect(editor.page.locator("#map")).to_have_attribute("aria-busy", "false")
    assert colours_around(editor, (60, 60)).mean() > 2 * colours_around(editor, (100, 150)).mean()
    assert tint(editor, (80, 60)) > 80
    assert tint(editor, (60, 60)) == tint(editor, (86, 60)) == 0
    by_class = colours_around(editor, (165, 60))
    editor.press("c")
    editor.shows("#legend", "ECD")
    assert np.abs(colours_around(editor, (165, 60)) - by_class).max() > 100
    editor.tab("View").get_by_label("ECD at least").fill("90")
    assert tint(editor, (80, 60)) == 0
    editor.click((60, 60))
    editor.press("Control+a", "1", "Escape")
    assert [key for key, particle in editor.stored().items() if particle["class"] == "isolated"] == [2]
    assert tint(editor, (140, 60)) > 20
    editor.button("Show 4 filtered out").click()
    assert tint(editor, (80, 60)) > 80
    editor.press("h")
    assert tint(editor, (80, 60)) == 0


def test_outlines_come_into_view_during_a_long_drag(editor):
    editor.open(f"?image={editor.image_id}&particle=1")
    start, end = editor.on_screen((95, 60), (20, 60))
    editor.page.mouse.move(*start)
    editor.page.mouse.down()
    editor.page.mouse.move(*end, steps=3)
    assert tint(editor, (165, 60)) > 80
    assert tint(editor, (163, 60)) == tint(editor, (167, 60)) == 0


def test_a_particle_that_the_frame_cuts_is_grey_and_says_why(open_editor):
    editor = open_editor([[*DISCS, Disc(15, 200, 15)]], *SIZE)
    assert tint(editor, (30, 200)) < 40 < tint(editor, (80, 60))
    editor.click((15, 200))
    editor.shows("#counting", "Not counted: cut by the frame")
    editor.click((60, 60))
    editor.shows("#counting", f"Counted, with weight {editor.stored()[1]['weight']:.2f}")


def test_a_masked_particle_has_its_whole_outline_in_dashes(open_editor):
    editor = open_editor([[Disc(200, 150, 40, p_fully_imaged=0.1, whole_ratio=1.5)]], *SIZE)
    expect(editor.page.locator("#map")).to_have_attribute("aria-busy", "false")

    def coloured_share(radius):
        angles = np.linspace(0, 2 * np.pi, 500)
        points = np.array(editor.on_screen(*(200, 150) + radius * np.column_stack([np.cos(angles), np.sin(angles)])))
        screen = np.array(Image.open(io.BytesIO(editor.page.screenshot())).convert("RGB"))
        return (np.ptp(screen[points[:, 1].astype(int), points[:, 0].astype(int)], axis=1) > 40).mean()

    assert coloured_share(40) > 0.9
    assert 0.3 < coloured_share(60) < 0.7
    editor.press("w")
    assert coloured_share(60) == 0
    editor.click((200, 150))
    editor.shows("#whole", "ECD 240 nm")


def test_a_viewer_looks_and_measures_but_sends_no_edit(served, open_page):
    sample_id, (image_id,) = stage(served.lab, [DISCS], *SIZE)
    viewer = Editor(open_page(served.link_for("viewer")), sample_id, image_id).open()
    methods = set()
    viewer.page.on("request", lambda request: methods.add(request.method))
    viewer.press("a")
    viewer.click((60, 60))
    viewer.press("4", "Delete", "Control+z")
    expect(viewer.page.locator(".density")).to_be_visible()
    expect(viewer.page.locator("#rail button:visible")).to_contain_text(["Select", "Ruler", "Help"])
    expect(viewer.button("Split")).to_be_hidden()
    expect(viewer.tab("Image").get_by_label("Exclude the whole image")).to_be_disabled()
    viewer.shows("#save-status", "Read only")
    viewer.page.get_by_role("link", name="Review").click()
    viewer.shows("#cover", "A viewer cannot review")
    assert methods == {"GET"}


def test_contrast_changes_the_image_and_not_the_outlines(editor):
    expect(editor.page.locator(".micrograph canvas")).to_be_visible()
    expect(editor.page.locator("#map")).to_have_attribute("aria-busy", "false")
    substrate = colours_around(editor, (100, 150)).mean()
    editor.press("i")
    assert colours_around(editor, (100, 150)).mean() < substrate / 2
    assert tint(editor, (80, 60)) > 80


def test_keys_step_through_the_images_and_a_reload_stays(open_editor):
    editor = open_editor([DISCS, DISCS[:2]], *SIZE)
    editor.press("PageDown")
    editor.shows("#count", "2 particles")
    editor.press(".")
    expect(editor.page).to_have_url(re.compile(r"image=\d+&particle=1"))
    editor.reload()
    editor.shows("#count", "2 particles")
    editor.shows("#particle-panel h2", "Particle 1")
    editor.press("PageUp")
    editor.shows("#count", "5 particles")
    editor.press("?")
    expect(editor.page.get_by_role("dialog")).to_contain_text("Next image")
