import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from nanometrologia.outlines import rasterise, trace, trace_each


def disc_field(radius, x, y, side=48):
    rows, cols = np.indices((side, side)) + 0.5
    return radius - np.hypot(cols - x, rows - y)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(5, 18), st.floats(22, 26), st.floats(22, 26))
def test_a_traced_disc_has_its_radius_and_centre_between_pixels(radius, x, y):
    outline = trace(disc_field(radius, x, y))
    # Linear interpolation of a cone over one pixel errs by at most 1 / (8 radius), and 0.01 keeps vertices apart.
    assert np.hypot(*(outline - (x, y)).T) == pytest.approx(radius, abs=0.04)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6))
def test_any_field_gives_a_ring_that_does_not_cross_itself(seed):
    assert shapely.polygons(trace(np.random.default_rng(seed).normal(size=(12, 12)))).is_valid


def test_only_the_largest_region_is_traced():
    outline = trace(np.maximum(disc_field(4, 8, 8), disc_field(9, 30, 30)))
    assert outline.mean(axis=0) == pytest.approx((30, 30), abs=0.05)


def test_a_field_below_the_level_has_no_outline():
    assert trace(np.zeros((8, 8)), 0.5) is None


def test_a_rasterised_outline_keeps_its_area():
    outline = trace(disc_field(11.3, 23.2, 24.7))
    assert rasterise(outline, (48, 48)).sum() == pytest.approx(shapely.polygons(outline).area, rel=0.005)


def test_fields_traced_together_do_not_touch_each_other():
    fields = np.random.default_rng(0).normal(size=(6, 9, 7)) + np.array([0, 9, -9, 9, 9, -9])[:, None, None]
    for field, outline in zip(fields, trace_each(fields, 0.2), strict=True):
        assert np.array_equal(outline, trace(field, 0.2))
    assert [outline is None for outline in trace_each(fields, 0.2)] == [False, False, True, False, False, True]
