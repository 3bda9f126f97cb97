from typing import get_args

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from nanometrologia.metrology import LABELS, Measurand, measure_outlines
from nanometrologia.metrology.measurands import edge_sensitivities
from nanometrologia.outlines import polygons
from nanometrologia.particles import MEASURANDS
from nanometrologia.simulation import Powder, SceneSettings, simulate

ANGLES = np.linspace(0, 2 * np.pi, 720, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def measured(outline, *scale):
    return dict(zip(MEASURANDS, measure_outlines([np.array(outline, float)], *scale)[0], strict=True))


def test_names_follow_the_order_of_the_arrays():
    assert get_args(Measurand) == tuple(LABELS) == MEASURANDS


def test_circle():
    expected = [40, 40, 40, np.pi * 400, np.pi * 40, 40, 1, 1, 1]
    assert measure_outlines([CIRCLE * 10 + 5000], 2.0, 2.0)[0] == pytest.approx(expected, rel=1e-3)


def test_rectangle():
    expected = [np.sqrt(48 / np.pi), 3, 5, 12, 14, 3, 5 / 3, 48 * np.pi / 196, 1]
    assert measure_outlines([SQUARE * (4, 3)])[0] == pytest.approx(expected, rel=1e-3)


def test_the_minimum_feret_of_a_triangle_is_its_lowest_height():
    triangle = measured([[0, 0], [4, 0], [0, 3]])
    assert triangle["feret_min_nm"] == pytest.approx(2.4)
    assert triangle["inscribed_circle_nm"] == pytest.approx(2, rel=1e-3)


def test_the_circle_in_an_l_shape_touches_the_inner_corner():
    shape = measured([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]])
    assert shape["inscribed_circle_nm"] == pytest.approx(2 * (2 - np.sqrt(2)), rel=1e-3)
    assert shape["solidity"] == pytest.approx(3 / 3.5)


def test_the_circle_in_a_thin_horseshoe_stays_inside_it():
    arc = CIRCLE[:600:5]
    assert measured([*arc * 100, *arc[::-1] * 99.5])["inscribed_circle_nm"] == pytest.approx(0.5, rel=0.05)


def test_unequal_pixels_turn_a_circle_into_an_ellipse():
    ellipse = measured(CIRCLE, 2.0, 5.0)
    sizes = [ellipse[name] for name in ("feret_min_nm", "feret_max_nm", "inscribed_circle_nm", "area_nm2")]
    assert sizes == pytest.approx([4, 10, 4, 10 * np.pi], rel=1e-3)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(0, 6.3), st.floats(-8000, 8000), st.booleans(), st.integers(0, 89))
def test_turning_moving_and_reversing_an_outline_changes_nothing(angle, shift, reverse, start):
    blob = (CIRCLE * (20 + 3 * np.sin(3 * ANGLES) + 2 * np.cos(2 * ANGLES + 1))[:, None])[::8]
    turned = blob @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + shift
    before, after = measure_outlines([blob, np.roll(turned[:: -1 if reverse else 1], start, axis=0)])
    assert after == pytest.approx(before, rel=1e-3)


def test_traced_outlines_agree_with_shapely():
    scene = simulate(np.random.default_rng(1), SceneSettings(width=256, height=256, powder=Powder(coverage=0.5)))
    outlines = [particle.outline for particle in scene.particles]
    values, shapes = measure_outlines(outlines), polygons(outlines)
    assert values[:, 1] == pytest.approx(shapely.length(shapely.minimum_width(shapes)), rel=1e-5)
    assert values[:, 8] == pytest.approx(shapely.area(shapes) / shapely.area(shapely.convex_hull(shapes)), rel=1e-5)
    errors = np.abs(values[:, 5] / (2 * shapely.length(shapely.maximum_inscribed_circle(shapes, 0.003))) - 1)
    # Of two nearly equal circles in a partly hidden particle, the search may climb the lesser.
    assert np.quantile(errors, 0.9) < 1e-3
    assert errors.max() < 0.02


def test_an_outline_measures_the_same_in_any_company():
    outlines = [CIRCLE[::step] * (7, 3) for step in (1, 240, 9, 60)]
    alone = np.concatenate([measure_outlines([outline]) for outline in outlines])
    assert measure_outlines(outlines) == pytest.approx(alone, rel=1e-6)


@pytest.mark.parametrize("outline", [[[0, 0], [1, 1], [2, 2]], [[3, 3]] * 3])
def test_a_collapsed_outline_gives_finite_numbers(outline):
    assert all(0 < value < np.inf for value in measured(outline).values())


def test_no_outlines():
    assert measure_outlines([]).shape == (0, 9)


def test_edge_sensitivities_predict_a_grown_outline():
    ellipse = CIRCLE[::4] * (60, 30)
    before, after = measure_outlines([ellipse, shapely.get_coordinates(shapely.Polygon(ellipse).buffer(0.2))[:-1]])
    assert np.log(after / before) == pytest.approx(0.2 * edge_sensitivities(before), abs=2e-4)
