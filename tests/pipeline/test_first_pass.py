import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from nanometrologia.metrology import measure_outlines
from nanometrologia.micrograph import Area, read_micrographs
from nanometrologia.outlines import polygons
from nanometrologia.particles import FULLY_IMAGED
from nanometrologia.pipeline import classify_outlines, detect, find_particles, first_pass, outline_at, tiles
from nanometrologia.pipeline.duplicates import distinct, trimmed
from nanometrologia.simulation import Powder, SceneSettings, Substrate, simulate
from nanometrologia.simulation.matching import best_matches


def sound(particles):
    return [particle.outline for particle in particles if particle.particle_class != "discard"]


def in_full(scene):
    return [p.outline for p in scene.particles if p.particle_class in FULLY_IMAGED and not p.cut_by_frame]


def typical_feret_px(particles):
    sizes = measure_outlines([particle.outline for particle in particles])[:, 1]
    return np.exp(np.average(np.log(sizes), weights=[particle.p_fully_imaged for particle in particles]))


def with_pixels(micrograph, pixels):
    return replace(micrograph, pixels=pixels, area=Area(0, 0, *pixels.shape[::-1], "whole image"))


@pytest.mark.parametrize("diameter_px", [12, 30, 90, 250])
def test_particles_of_any_size_are_found_with_no_setting(pack, diameter_px):
    side = min(14 * diameter_px, 1400)
    powder = Powder(median_diameter_px=diameter_px, log_sd=0.2, coverage=0.25, agglomerate_size=4)
    scene = simulate(np.random.default_rng(diameter_px), SceneSettings(side, side, powder=powder))
    found = sound(find_particles(scene.micrograph, pack))
    _, recalled = best_matches(in_full(scene), found)
    _, precise = best_matches(found, [particle.outline for particle in scene.particles])
    assert np.mean(recalled >= 0.5) >= 0.85
    assert np.mean(precise >= 0.5) >= 0.85
    assert np.median(recalled) >= 0.85


def test_a_fine_population_beside_a_coarse_one_is_not_missed(pack):
    powder = Powder(median_diameter_px=90, log_sd=0.1, fine_share=0.8, fine_ratio=5, coverage=0.3, agglomerate_size=3)
    scene = simulate(np.random.default_rng(3), SceneSettings(800, 640, powder=powder))
    _, ious = best_matches(in_full(scene), sound(find_particles(scene.micrograph, pack)))
    assert np.mean(ious >= 0.5) >= 0.85


def test_a_matrix_of_silica_is_told_from_the_tio2_and_a_pure_powder_has_none(pack, particles):
    powder = Powder(median_diameter_px=60, log_sd=0.2, coverage=0.3, crumbs=0, silica_coverage=0.15, silica_ratio=4)
    scene = simulate(np.random.default_rng(5), SceneSettings(384, 384, powder=powder))
    found = [particle for particle in find_particles(scene.micrograph, pack) if particle.p_fully_imaged > 0.5]
    indices, _ = best_matches([p.outline for p in found], [p.outline for p in scene.particles])
    is_silica = np.array([scene.particles[index].material == "silica" for index in indices])
    called = np.array([particle.p_silica > 0.5 for particle in found])
    assert called[is_silica].mean() > 0.9
    assert called[~is_silica].mean() < 0.25
    assert max(particle.p_silica for particle in particles) < 0.5


@pytest.mark.parametrize("substrate", [Substrate(), Substrate(marks=0.2, texture=0.05), Substrate(pore_diameter_px=25)])
def test_an_empty_field_has_no_particles(pack, substrate):
    settings = SceneSettings(320, 256, powder=Powder(coverage=0), substrate=substrate)
    assert find_particles(simulate(np.random.default_rng(2), settings).micrograph, pack) == []


@pytest.mark.parametrize("shape", [(200, 300), (1, 1), (3, 900)])
def test_a_blank_image_of_any_shape_has_no_particles(scene, pack, shape):
    assert find_particles(with_pixels(scene.micrograph, np.full(shape, 90, np.uint8)), pack) == []


@pytest.mark.parametrize("shape", [(256, 256), (768, 1024)])
def test_a_field_of_noise_has_no_particles(scene, pack, shape):
    noise = np.random.default_rng(0).normal(60, 6, shape).astype(np.uint8)
    assert find_particles(with_pixels(scene.micrograph, noise), pack) == []


def test_asking_one_classifier_about_hopeless_outlines_changes_no_particle(scene, pack, monkeypatch):
    def crops_and_particles():
        crops = []
        second = lambda batch: crops.append(len(batch)) or pack.classifiers[1](batch)  # noqa: E731
        found = find_particles(scene.micrograph, replace(pack, classifiers=[pack.classifiers[0], second]))
        return sum(crops), np.stack([particle.member_probabilities for particle in found])

    fewer, found = crops_and_particles()
    monkeypatch.setattr(first_pass, "HOPELESS_JOINT_BELIEF", 0)
    every, expected = crops_and_particles()
    assert fewer < 0.9 * every
    assert found == pytest.approx(expected, abs=1e-6)


def test_the_numbers_do_not_depend_on_the_run_or_the_threads(scene, pack, particles):
    again = find_particles(scene.micrograph, replace(pack, threads=1 if pack.threads > 1 else 3))
    for first, second in zip(particles, again, strict=True):
        assert np.array_equal(first.outline, second.outline)
        assert np.array_equal(first.member_probabilities, second.member_probabilities)


def test_tiles_leave_no_seam(scene, pack, particles, monkeypatch):
    monkeypatch.setattr(tiles, "TILE_PX", 224)
    tiled = sound(find_particles(scene.micrograph, pack))
    _, ious = best_matches(sound(particles), tiled)
    assert len(tiled) == pytest.approx(len(ious), rel=0.05)
    assert np.mean(ious > 0.9) >= 0.9


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        (lambda pixels: pixels.astype(np.uint16) * 16, 0.001),
        (lambda pixels: pixels.astype(np.float32) / 255 - 3, 0.001),
        (lambda pixels: np.rot90(pixels).copy(), 1e-6),
        (lambda pixels: pixels[::-1].copy(), 1e-6),
    ],
    ids=["12-in-16 bit", "float", "turned", "mirrored"],
)
def test_the_same_picture_gives_the_same_size(scene, pack, particles, change, tolerance):
    changed = find_particles(with_pixels(scene.micrograph, change(scene.pixels)), pack)
    assert typical_feret_px(changed) == pytest.approx(typical_feret_px(particles), rel=tolerance)


def test_an_enlarged_picture_gives_the_same_particles_but_for_faint_specks(scene, pack, particles):
    pixels = cv2.resize(scene.pixels, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    enlarged = [replace(p, outline=p.outline / 3) for p in find_particles(with_pixels(scene.micrograph, pixels), pack)]
    before, after = ([p for p in some if p.score >= detect.CONFIDENT_SCORE] for some in (particles, enlarged))
    _, ious = best_matches([p.outline for p in before], [p.outline for p in enlarged])
    assert np.mean(ious > 0.8) >= 0.9
    assert typical_feret_px(after) == pytest.approx(typical_feret_px(before), rel=0.02)


def test_outlines_are_in_the_files_pixels_and_inside_the_analysed_area(scene, pack, particles):
    found = sound(find_particles(replace(scene.micrograph, area=Area(100, 60, 384, 300, "drawn")), pack))
    points = np.concatenate(found)
    assert (points >= (100, 60)).all() and (points <= (384, 300)).all()
    assert np.median(best_matches(found, sound(particles))[1]) > 0.9


def test_a_particle_under_lettering_is_left_out(scene, pack, particles):
    overlay = np.zeros(scene.pixels.shape, bool)
    overlay[:, :190] = True
    found = find_particles(replace(scene.micrograph, overlay=overlay), pack)
    assert 0 < len(found) < len(particles)
    assert min(particle.outline[:, 0].mean() for particle in found) > 190


def square(left, side, top=0):
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float) * side + (left, top)


def test_an_outline_gives_up_a_rider_at_its_edge_but_gets_no_hole():
    outlines = [square(0, 40), square(0.5, 20), square(100, 40), square(110, 10, top=10)]
    rests = trimmed(outlines, np.ones(4))
    assert list(rests) == [0]
    assert shapely.Polygon(rests[0]).area == pytest.approx(40**2 - 20.5 * 20, rel=0.01)  # its corners are rounded


def test_of_two_outlines_of_one_particle_the_better_stays_and_a_rider_is_kept():
    outlines = [square(0, 20), square(2, 20), square(20, 20), square(24, 6)]
    assert distinct(outlines, np.array([0.8, 0.9, 0.9, 0.7])).tolist() == [False, True, True, True]


def test_a_click_or_a_box_outlines_the_particle_there(scene, pack):
    truth = in_full(scene)[:8]
    points = shapely.get_coordinates(shapely.centroid(polygons(truth)))
    clicked = [outline_at(scene.micrograph, pack, point=tuple(point)) for point in points]
    boxed = [outline_at(scene.micrograph, pack, box=(*(o.min(axis=0) - 2), *(o.max(axis=0) + 2))) for o in truth]
    for found in (clicked, boxed):
        _, ious = best_matches(truth, [particle.outline for particle in found if particle])
        assert np.sum(ious > 0.8) >= 7


def test_a_drawn_outline_is_classed_like_the_models_own(scene, pack, particles):
    drawn = classify_outlines(scene.micrograph, [particle.outline for particle in particles], pack)
    assert [p.p_fully_imaged for p in drawn] == pytest.approx([p.p_fully_imaged for p in particles], abs=1e-3)


def test_a_real_image_is_outlined_where_its_mask_is(shared_data, pack):
    path = sorted((shared_data / "bam-tio2" / "images").iterdir())[2]
    (micrograph,) = read_micrographs(path)
    mask = cv2.imread(str(shared_data / "bam-tio2" / "masks" / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE) > 0
    ours = np.zeros(mask.shape, np.uint8)
    for outline in sound(find_particles(micrograph, pack)):
        cv2.fillPoly(ours, [outline.astype(np.int32)], 1)
    assert (mask & (ours > 0)).sum() / (mask | (ours > 0)).sum() > 0.8


def test_the_pipeline_runs_without_torch():
    script = """
import sys, numpy as np
from nanometrologia.pipeline import find_particles, load_pack
from nanometrologia.simulation import SceneSettings, simulate
assert find_particles(simulate(np.random.default_rng(0), SceneSettings(160, 160)).micrograph, load_pack())
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
