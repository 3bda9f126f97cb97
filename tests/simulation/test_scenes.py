import json
from dataclasses import replace

import numpy as np
import pytest
import shapely
from typer.testing import CliRunner

from nanometrologia.cli import app
from nanometrologia.metrology import measure_outlines
from nanometrologia.micrograph import read_micrographs
from nanometrologia.outlines import polygons
from nanometrologia.simulation import Powder, SceneSettings, random_settings, simulate
from nanometrologia.simulation.truth import class_of


def scene_of(seed=0, **powder):
    return simulate(np.random.default_rng(seed), SceneSettings(256, 192, powder=Powder(**powder)))


def test_spheres_have_the_diameter_that_was_asked_for():
    scene = scene_of(habit="sphere", median_diameter_px=24, log_sd=0, lumpiness=0, fused_share=0, coverage=0.3)
    ecd_px = measure_outlines([particle.whole_outline for particle in scene.particles])[:, 0]
    assert len(ecd_px) > 15
    assert np.median(ecd_px) == pytest.approx(24, rel=0.02)


def test_visible_outlines_lie_within_whole_ones_and_state_their_share():
    inner = [particle for particle in scene_of(coverage=1.2).particles if not particle.cut_by_frame]
    visible, whole = polygons([p.outline for p in inner]), polygons([p.whole_outline for p in inner])
    assert shapely.covers(shapely.buffer(whole, 0.3), visible).all()
    # An outline has no holes, so it also takes in the rare particle that lies wholly on top.
    gaps = shapely.area(visible) / shapely.area(whole) - [particle.visible_share for particle in inner]
    assert np.quantile(np.abs(gaps), 0.9) < 0.03


def test_a_heap_hides_particles_and_a_sparse_field_hardly_does():
    def hidden_share(**powder):
        return np.mean([p.particle_class in ("masked", "unusable") for p in scene_of(**powder).particles])

    assert hidden_share(coverage=1.8) > 0.4
    assert hidden_share(coverage=0.1, agglomerate_size=1, median_diameter_px=16) < 0.15


@pytest.mark.parametrize(
    ("share", "neighbour", "expected"),
    [
        (1.0, False, "isolated"),
        (0.97, True, "complete"),
        (0.85, True, "touch_complete"),
        (0.4, True, "masked"),
        (0.39, True, "unusable"),
    ],
)
def test_the_class_follows_the_visible_share(share, neighbour, expected):
    assert class_of(share, neighbour) == expected


@pytest.mark.parametrize("habit", ["grain", "faceted", "rod", "bipyramid", "cube", "sphere"])
def test_every_habit_is_brighter_than_a_plain_substrate(habit):
    scene = scene_of(habit=habit, coverage=0.2)
    inside = shapely.get_coordinates(shapely.point_on_surface(polygons([p.outline for p in scene.particles])))
    assert np.median(scene.pixels[tuple(inside.astype(int).T[::-1])]) > 1.5 * np.median(scene.pixels)


def test_silica_is_told_from_titania_and_an_empty_field_holds_nothing():
    assert {p.material for p in scene_of(silica_coverage=0.2).particles} == {"titania", "silica"}
    settings = random_settings(np.random.default_rng(1), 128, 128)
    empty = replace(settings, powder=Powder(coverage=0))
    assert simulate(np.random.default_rng(1), empty).particles == []


def test_the_command_writes_calibrated_images_and_their_truth_the_same_each_time(tmp_path):
    for name in ("first", "second"):
        options = f"--images 2 --seed 4 --width 200 --height 160 --out {name}".split()
        assert CliRunner().invoke(app, ["simulate", *options[:-1], str(tmp_path / name)]).exit_code == 0
    truth = json.loads((tmp_path / "first" / "truth.json").read_bytes())
    assert truth["annotations"]
    for image in truth["images"]:
        path = tmp_path / "first" / "images" / image["file_name"]
        (micrograph,) = read_micrographs(path)
        assert micrograph.scale.x_nm == pytest.approx(image["settings"]["pixel_size_nm"], rel=1e-5)
        assert micrograph.area.bottom == 160
        assert path.read_bytes() == (tmp_path / "second" / "images" / path.name).read_bytes()
