import cv2
import numpy as np
import pytest
from tests.micrograph.files import ROWS, WIDTH, sample, tiff, with_bar, written

from nanometrologia.micrograph import read_micrographs
from nanometrologia.simulation import random_settings, simulate


@pytest.fixture
def read(tmp_path):
    return lambda pixels: read_micrographs(tiff(tmp_path / "a.tif", pixels))[0]


def transparent_bar():
    return written(sample(), "SU3500   10.0kV   9.1mm   x50.0k   SE            1.00um", (10, ROWS - 28), size=18)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("level", [0, 50, 255])
def test_an_opaque_bar_is_left_out_on_any_side(level, turns, read):
    image = read(np.rot90(with_bar(sample(), level), turns))
    assert np.array_equal(image.pixels[image.area.slices], np.rot90(sample(), turns))


def test_a_floating_bar_ends_the_sample(read):
    assert read(np.vstack([with_bar(sample(), 255), sample(rows=12)])).area.bottom == ROWS


def test_a_hot_pixel_does_not_hide_the_bar(read):
    pixels = with_bar(sample()).astype(np.uint16) * 16
    pixels[10, 10] = 65535
    assert read(pixels).area.bottom == ROWS


def test_an_enlarged_bar_is_found(read):
    pixels = cv2.resize(with_bar(sample()), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    assert 3 * ROWS - 6 <= read(pixels).area.bottom <= 3 * ROWS + 2  # interpolation smears the edge by two old rows


@pytest.mark.parametrize("turns", [0, 1, 3])
def test_a_transparent_bar_is_left_out(turns, read):
    image = read(np.rot90(transparent_bar(), turns))
    kept = np.rot90(image.pixels[image.area.slices], -turns)
    assert len(kept) > ROWS - 40
    assert np.array_equal(kept, sample()[: len(kept)])


@pytest.mark.parametrize("level", [0, 255])
def test_a_flat_strip_of_sample_is_no_bar(level, read):
    pixels = sample()
    pixels[-60:] = level
    for x in (60, 200, 330):
        cv2.circle(pixels, (x, ROWS - 30), 12, 150, -1)
    image = read(pixels)
    assert (image.area.bottom, image.overlay) == (ROWS, None)


@pytest.mark.parametrize(("text", "at", "size"), [("Sample 1234 TEST", (150, 150), 22), ("B", (12, 4), 48)])
def test_lettering_over_the_sample_is_masked(text, at, size, read):
    pixels = written(sample(), text, at, size=size)
    image = read(pixels)
    assert image.overlay[pixels != sample()].all()
    assert image.overlay.mean() < 0.05


def test_a_scale_bar_and_its_label_are_masked(read):
    pixels = written(sample(), "200 nm", (WIDTH - 105, ROWS - 52), size=20)
    pixels[ROWS - 24 : ROWS - 18, WIDTH - 120 : WIDTH - 20] = 255
    image = read(pixels)
    assert image.overlay[pixels != sample()].all()
    assert (image.area.bottom, image.scale) == (ROWS, None)


@pytest.mark.parametrize("seed", range(8))
def test_particles_are_not_taken_for_lettering(seed, read):
    rng = np.random.default_rng(seed)
    image = read(simulate(rng, random_settings(rng, width=320, height=240)).pixels)
    assert (image.area.source, image.overlay) == ("whole image", None)


@pytest.mark.parametrize("radius", [6, 14])
def test_rows_of_spheres_with_bright_rims_are_not_lettering(radius, read):
    pixels, step = np.full((ROWS, WIDTH), 45, np.uint8), 2 * radius + 5
    for y in range(step, ROWS - radius, step):
        for x in range(step, WIDTH - radius, step):
            cv2.circle(pixels, (x, y), radius, 230, -1, cv2.LINE_AA)
            cv2.circle(pixels, (x, y), radius - 2, 110, -1, cv2.LINE_AA)
    image = read(pixels + np.random.default_rng(0).integers(0, 16, pixels.shape, np.uint8))
    assert (image.area.source, image.overlay) == ("whole image", None)


def test_a_frame_full_of_rows_of_small_particles_is_not_a_page_of_text(read):
    rng, pixels = np.random.default_rng(0), np.full((768, 1024), 45, np.uint8)
    for y, x in np.ndindex(38, 52):
        centre, radius = (round(315 * (x + 0.5)), round(315 * (y + 0.5))), rng.uniform(5, 9)
        for inset, grey in ((0.5, 180), (2.5, 140)):
            cv2.circle(pixels, centre, round(16 * (radius - inset)), grey, -1, cv2.LINE_AA, 4)
    image = read(cv2.GaussianBlur(pixels, (0, 0), 0.8) + rng.integers(0, 16, pixels.shape, np.uint8))
    assert (image.area.source, image.overlay) == ("whole image", None)


def test_specks_that_line_up_in_a_large_field_of_noise_are_no_bar(read):
    micrograph = read(np.random.default_rng(0).integers(0, 256, (1536, 2048), np.uint8))
    assert (micrograph.area.bottom, micrograph.overlay) == (1536, None)
