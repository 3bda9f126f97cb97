"""Each edit, made with the mouse and the keys, and checked in what the server stored."""

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect
from tests.browser.editor.driver import DISCS, MISSED, overlap, shape_of

# A mouse event lands on a whole pixel of the screen, which is half a pixel of this image.
AIM_PX = 0.75


def test_a_click_and_a_box_have_missed_particles_outlined(editor):
    clicked, boxed = MISSED
    editor.press("a")
    editor.click((clicked.x + 3, clicked.y - 2))
    editor.drag((boxed.x - 19, boxed.y - 19), (boxed.x + 19, boxed.y + 19))
    stored = editor.stored()
    # Any usable model outlines a lone disc to within a pixel or two.
    assert overlap(stored[6]["shape"], shape_of(clicked)) > 0.8
    assert overlap(stored[7]["shape"], shape_of(boxed)) > 0.8
    editor.shows("#particle-panel h2", "Particle 7")


def test_a_polygon_and_a_freehand_line_become_outlines(editor):
    corners = [(40, 200), (90, 200), (90, 250), (40, 240)]
    editor.press("p")
    editor.click(*corners[:2], (120, 230))
    editor.press("Backspace")
    editor.click(*corners[2:], corners[0])
    loop = shapely.Point(150, 230).buffer(25, quad_segs=3)
    editor.press("f")
    editor.drag(*loop.exterior.coords[:-1])
    stored = editor.stored()
    assert stored[6]["shape"].hausdorff_distance(shapely.Polygon(corners)) < AIM_PX
    assert stored[7]["shape"].hausdorff_distance(loop) < AIM_PX
    editor.shows("#particle-panel header", "Edited")


def test_the_brush_adds_and_the_eraser_takes_away(editor):
    editor.press("b", "]")
    editor.shows("#brush", "12 px")
    editor.drag((60, 60), (60, 100))
    editor.press("Escape", "e")
    editor.drag((140, 20), (140, 45))
    stored = editor.stored()
    painted = shape_of(DISCS[0]).union(shapely.LineString([(60, 60), (60, 100)]).buffer(6))
    rubbed = shape_of(DISCS[1]).difference(shapely.LineString([(140, 20), (140, 45)]).buffer(6))
    assert stored[1]["shape"].hausdorff_distance(painted) < AIM_PX
    assert stored[2]["shape"].hausdorff_distance(rubbed) < AIM_PX


def test_dragging_a_vertex_leaves_the_far_side_exactly_as_it_was(editor):
    before = editor.stored()[1]
    editor.press("n")
    editor.click((60, 60))
    expect(editor.page.locator(".density")).to_be_visible()
    editor.drag((80, 60), (95, 60))
    after = editor.stored()[1]
    assert after["shape"].bounds[2] == pytest.approx(95, abs=AIM_PX)
    assert {tuple(v) for v in before["outline"] if v[0] < 60} <= {tuple(v) for v in after["outline"]}


def test_alt_click_removes_a_vertex(editor):
    corners = [(40, 200), (90, 200), (90, 250), (40, 250)]
    editor.press("p")
    editor.click(*corners)
    editor.press("Enter", "n")
    expect(editor.page.locator(".density")).to_be_visible()
    with editor.holding("Alt"):
        editor.click(corners[2])
    assert editor.stored()[6]["shape"].hausdorff_distance(shapely.Polygon([*corners[:2], corners[3]])) < AIM_PX


def test_a_stroke_splits_and_restore_brings_the_models_outline_back(editor):
    before = editor.stored()
    editor.press("s")
    editor.drag((140, 20), (140, 100))
    stored = editor.stored()
    assert set(stored) == {1, 3, 4, 5, 6, 7}
    left, right = sorted((stored[key]["shape"] for key in (6, 7)), key=lambda half: half.centroid.x)
    assert (left.bounds[2], right.bounds[0]) == pytest.approx((140, 140), abs=AIM_PX)
    assert left.area + right.area == pytest.approx(before[2]["shape"].area, rel=1e-3)
    editor.press("r")
    assert editor.stored() == before


def test_two_selected_neighbours_merge(editor):
    editor.click((220, 60))
    with editor.holding("Shift"):
        editor.click((252, 60))
    editor.press("m")
    stored = editor.stored()
    assert set(stored) == {1, 2, 5, 6}
    assert overlap(stored[6]["shape"], shape_of(DISCS[2]).union(shape_of(DISCS[3]))) > 0.95


def test_many_are_selected_classed_and_deleted_and_the_headline_follows(editor):
    median = editor.page.locator("#headline-d50")
    editor.shows("#headline-d50", "nm")
    before = median.inner_text()
    with editor.holding("Shift"):
        editor.drag((20, 20), (180, 110))
    editor.shows("#particle-panel h2", "2 particles")
    editor.press("4")
    assert [particle["class"] for particle in editor.stored().values()][:3] == ["masked", "masked", "complete"]
    expect(median).not_to_have_text(before)
    editor.press("Delete")
    assert set(editor.stored()) == {3, 4, 5}
    editor.tab("History").get_by_role("button", name="Restore").click()
    assert editor.stored()[1]["class"] == "complete"


def test_a_score_is_typed_in_and_its_digits_set_no_class(editor):
    editor.click((60, 60))
    editor.page.get_by_label("Score", exact=True).click(click_count=3)
    editor.page.keyboard.type("0.45")
    editor.click((140, 60))
    stored = editor.stored()
    assert (stored[1]["score"], stored[1]["class"], stored[2]["score"]) == (0.45, "complete", 0.9)


def test_a_region_and_a_whole_image_are_excluded_and_taken_back_in(editor):
    def counted():
        return {key for key, particle in editor.stored().items() if particle["weight"] > 0}

    editor.press("x")
    editor.drag((20, 20), (100, 20), (100, 100), (20, 100))
    assert counted() == {2, 3, 4, 5}
    with editor.holding("Alt"):
        editor.click((30, 30))
    assert counted() == {1, 2, 3, 4, 5}
    editor.tab("Image").get_by_label("Exclude the whole image").check()
    assert counted() == set()
    editor.button("Include it").click()
    assert counted() == {1, 2, 3, 4, 5}


def test_a_crossed_outline_is_repaired_or_refused_with_the_reason(editor, expected_errors):
    expected_errors.append("422")
    editor.press("p")
    editor.click((40, 200), (100, 260), (100, 200), (40, 260))
    editor.press("Enter")
    editor.shows("#toasts", "crosses itself and encloses two separate parts")
    assert len(editor.stored()) == 5
    editor.click((40, 200), (100, 200), (100, 260), (50, 260), (50, 190))
    editor.press("Enter")
    editor.shows("#toasts", "was repaired")
    repaired = editor.stored()[6]["shape"]
    assert repaired.is_valid
    assert overlap(repaired, shapely.box(50, 200, 100, 260)) > 0.95


def test_a_polygon_is_drawn_and_reshaped_with_no_mouse(editor):
    (x0, _), (x1, _) = editor.on_screen((0, 0), (1, 0))
    side = 3 * 20 / (x1 - x0)
    editor.press("p", "t", *["ArrowRight"] * 3, "t", *["ArrowDown"] * 3, "t", "Enter")
    assert editor.stored()[6]["shape"].area == pytest.approx(side**2 / 2, rel=0.01)
    expect(editor.page.locator(".density")).to_be_visible()
    editor.press("n", "t", *["ArrowDown"] * 3, "t")
    assert np.diff(editor.stored()[6]["shape"].bounds[1::2]) == pytest.approx(2 * side, rel=0.01)
