from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data

from nanometrologia.micrograph import Area, Micrograph, read_micrographs
from nanometrologia.particles import Particle
from nanometrologia.pipeline import find_particles
from nanometrologia.pipeline.screening import unlikeness
from nanometrologia.simulation import Imaging, Powder, SceneSettings, simulate


def picture(pixels, overlay=None):
    area = Area(0, 0, *pixels.shape[::-1], "whole image")
    return Micrograph("picture", "", np.ascontiguousarray(pixels), area, None, overlay)


def screened(pixels, pack):
    micrograph = picture(pixels)
    return unlikeness(micrograph, find_particles(micrograph, pack), pack)


def outlined(scene, zoom=1.0):
    """The true outlines stand in for a first pass that would be slow."""
    return [Particle(number, p.outline * zoom, 1.0, np.eye(6)[:1]) for number, p in enumerate(scene.particles, 1)]


def with_noise(pixels):
    return np.clip(pixels + np.random.default_rng(0).normal(0, 5, pixels.shape), 0, 255).astype(np.uint8)


def straight_fibres():
    rng, pixels = np.random.default_rng(0), np.full((300, 400), 30, np.uint8)
    for start, end in rng.integers(-300, 700, (120, 2, 2)).tolist():
        cv2.line(pixels, start, end, int(rng.integers(90, 220)), 4, cv2.LINE_AA)
    return with_noise(pixels)


def square_mesh():
    return with_noise(np.where((np.indices((300, 400)) % 50 < 12).any(axis=0), 190, 30))


def test_a_powder_is_familiar(scene, particles, pack):
    assert unlikeness(scene.micrograph, particles, pack) is None


@pytest.mark.parametrize(
    ("powder", "imaging"),
    [
        (Powder(coverage=2.0), Imaging()),
        (Powder(habit="rod", elongation=1.3, coverage=0.4), Imaging()),
        (Powder(median_diameter_px=10), Imaging()),
        (Powder(coverage=0.01), Imaging()),
        (Powder(coverage=0), Imaging()),
        (Powder(), Imaging(noise=0.25)),
        (Powder(), Imaging(blur_px=1.8)),
        (Powder(), Imaging(exposure=1.6)),
    ],
    ids=["heap", "rods", "fine", "sparse", "empty", "noisy", "soft", "saturated"],
)
def test_a_hard_sample_is_still_familiar(powder, imaging, pack):
    scene = simulate(np.random.default_rng(3), SceneSettings(288, 224, powder=powder, imaging=imaging))
    assert unlikeness(scene.micrograph, outlined(scene), pack) is None


@pytest.mark.parametrize("draw", [straight_fibres, square_mesh, skimage.data.brick])
def test_other_things_are_not_particles(draw, pack):
    assert screened(draw(), pack) == "not_particles"


def test_dark_particles_on_a_bright_film_are_a_transmission_image(scene, pack):
    thickness = np.zeros(scene.pixels.shape)
    for particle in scene.particles:
        thickness += cv2.fillPoly(np.zeros_like(scene.pixels), [particle.whole_outline.astype(np.int32)], 1)
    assert screened(with_noise(200 * np.exp(-0.8 * cv2.GaussianBlur(thickness, (0, 0), 0.8))), pack) == "transmission"


def test_gross_defocus_is_blur_against_the_size_of_the_particles(scene, pack):
    assert screened(with_noise(cv2.GaussianBlur(scene.pixels, (0, 0), 7)), pack) == "defocus"
    as_soft_but_larger = cv2.GaussianBlur(cv2.resize(scene.pixels, None, fx=5, fy=5), (0, 0), 7)
    assert unlikeness(picture(as_soft_but_larger), outlined(scene, 5), pack) is None


def test_a_close_up_judges_particles_that_are_lost_in_a_wide_field(pack):
    heap = simulate(
        np.random.default_rng(5), SceneSettings(256, 256, powder=Powder(median_diameter_px=16, coverage=1.5))
    )
    wide = np.pad(heap.pixels, ((0, 3000), (0, 4000)), "symmetric")
    assert unlikeness(picture(wide), outlined(heap), pack) is None
    assert unlikeness(picture(cv2.GaussianBlur(wide, (0, 0), 4)), outlined(heap), pack) is not None


@pytest.mark.parametrize(
    "change",
    [np.rot90, lambda pixels: pixels * np.uint16(257), lambda pixels: pixels / np.float32(255)],
    ids=["turned", "16 bit", "float"],
)
def test_the_answer_does_not_depend_on_orientation_or_bit_depth(change, scene, pack):
    assert unlikeness(picture(change(scene.pixels)), [], pack) is None
    assert unlikeness(picture(change(straight_fibres())), [], pack) == "not_particles"


def test_lettering_is_not_judged(pack):
    lettered = picture(square_mesh())
    assert unlikeness(replace(lettered, overlay=lettered.pixels > 100), [], pack) is None


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (5000, 9), (300, 400)])
def test_a_blank_picture_of_any_shape_is_a_bare_support(shape, pack):
    assert unlikeness(picture(np.full(shape, 40, np.uint8)), [], pack) is None


@pytest.mark.parametrize("shape", [(1, 5000), (5, 5), (5000, 9)])
def test_the_screen_runs_on_a_sliver(shape, scene, pack):
    sliver = picture(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8))
    assert unlikeness(sliver, outlined(scene)[:1], pack) in (None, "not_particles", "transmission", "defocus")


def test_no_real_titania_image_is_held_out_on_its_overview(shared_data, pack):
    paths = sorted((shared_data / "bam-tio2" / "images").iterdir())
    assert [unlikeness(read_micrographs(path)[0], [], pack) for path in paths] == [None] * 30


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("zeiss/fibres_2048.tif", "not_particles"),
        ("jeol/overlay_side.tif", "not_particles"),
        ("plain/tem_bar_only.tif", "transmission"),
        ("jeol/it800_spheres.tif", None),
    ],
)
def test_real_overviews(name, expected, shared_data, pack):
    assert unlikeness(read_micrographs(shared_data / "instrument-files" / name)[0], [], pack) == expected
