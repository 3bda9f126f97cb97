import cv2
import numpy as np
import pytest

from nanometrologia.pipeline import tiles
from nanometrologia.pipeline.boxes import centres, merged
from nanometrologia.pipeline.detect import detect
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.tiles import islands, tiles_of
from nanometrologia.pipeline.view import View
from nanometrologia.simulation import Powder, SceneSettings, simulate


def owners(parts, x, y):
    boxes = [np.array([[*np.tile((x, y) - part.corner, 2), 1.0]]) for part in parts]
    inside = [
        ((box[0, :2] >= 0) & (box[0, :2] < (len(p.across), len(p.down)))).all()
        for p, box in zip(parts, boxes, strict=True)
    ]
    return sum(len(part.owned(box)) for part, box, is_in in zip(parts, boxes, inside, strict=True) if is_in)


def test_bare_substrate_is_left_out_but_not_a_dim_speck_nor_a_flat_particles_middle():
    pixels = np.random.default_rng(0).normal(30, 3, (600, 800)).astype(np.uint8)
    cv2.circle(pixels, (200, 200), 50, 230, cv2.FILLED)
    cv2.circle(pixels, (650, 450), 5, 110, cv2.FILLED)
    view, seen = View(pixels), np.array([[500.0, 80, 530, 110, 0.3]])
    (tile,) = tiles_of(view, 1.0)
    parts = islands(view, seen, 1.0, tile)
    assert sum(part.area for part in parts) < 0.1 * tile.area
    assert [owners(parts, *point) for point in ((200, 200), (650, 450), (515, 95), (400, 400))] == [1, 1, 1, 0]


def test_a_particle_in_the_corner_of_another_groups_rectangle_is_reported_once():
    pixels = np.zeros((600, 800), np.uint8)
    cv2.polylines(pixels, [np.array([(100, 100), (100, 300), (300, 300)])], False, 255, 20)
    cv2.circle(pixels, (260, 140), 10, 255, cv2.FILLED)
    view = View(pixels)
    parts = islands(view, np.empty((0, 5)), 1.0, *tiles_of(view, 1.0))
    assert (len(parts), owners(parts, 260, 140)) == (2, 1)


def test_leaving_out_the_substrate_loses_no_particle(pack, monkeypatch):
    powder = Powder(median_diameter_px=30, coverage=0.04, agglomerate_size=3)
    view = View(simulate(np.random.default_rng(4), SceneSettings(640, 512, powder=powder)).pixels)
    areas, run = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda network, tile: areas.append(tile.size) or run(network, tile))
    some, spent = detect(view, pack.detector, 0.5, 1), sum(areas)
    monkeypatch.setattr(tiles, "BARE_RELIEF", 0)
    every = detect(view, pack.detector, 0.8, 1)
    assert spent < 0.7 * (sum(areas) - spent)
    assert len(every) > 10
    assert np.linalg.norm(centres(every)[:, None] - centres(some), axis=2).min(axis=1).max() < 3


def test_boxes_of_one_particle_become_their_mean_and_a_neighbours_stays():
    boxes = np.array([[0, 0, 40, 40, 0.9], [1, 0, 41, 40, 0.91], [20, 0, 60, 40, 0.5]])
    first, neighbour = merged(boxes)
    assert first == pytest.approx([0.5, 0, 40.5, 40, 0.91], abs=0.1)
    assert neighbour == pytest.approx(boxes[2])
