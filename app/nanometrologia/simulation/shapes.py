"""Particles as rounded polyhedra, seen from above."""

import itertools
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from nanometrologia.simulation.settings import Habit, Powder

GRID = 56
TOP, BOTTOM, DEPTH = range(3)


@dataclass(frozen=True, eq=False)
class Shape:
    """A particle whose projected area is that of the unit circle."""

    fields: np.ndarray
    """[row, col, (TOP, BOTTOM, DEPTH)]: its surfaces' heights, and the distance inwards from its silhouette."""
    reach: float
    """Half the side of the square that `fields` spans."""

    def drawn(self, radius_px: float, angle: float) -> np.ndarray:
        """The fields at a size and turned in the plane, in pixels."""
        side = 2 * int(self.reach * radius_px) + 3
        zoom = 2 * self.reach * radius_px / (GRID - 1)
        matrix = cv2.getRotationMatrix2D(((GRID - 1) / 2,) * 2, np.degrees(angle), zoom)
        matrix[:, 2] += (side - GRID) / 2
        flags = cv2.INTER_CUBIC if zoom > 1.5 else cv2.INTER_LINEAR
        return cv2.warpAffine(self.fields, matrix, (side, side), flags=flags, borderValue=(0, 0, -1)) * radius_px


def random_shape(rng: np.random.Generator, powder: Powder) -> Shape:
    lobes = [_surface_points(rng, powder.habit, powder.elongation)]
    if rng.random() < powder.fused_share:
        size = rng.uniform(0.3, 0.9)
        offset = _unit(rng.normal(size=3) * (1, 1, 0.6)) * (1 - size + rng.uniform(0.15, 0.55) * min(1, 2 * size))
        lobes.append(_surface_points(rng, powder.habit, powder.elongation) * size + offset)
    reach = 1.06 * max(np.hypot(*lobe[:, :2].T).max() for lobe in lobes) + 2 * powder.lumpiness
    axis = np.linspace(-reach, reach, GRID, dtype=np.float32)
    waves = cv2.resize(rng.standard_normal((6, 6, 3), np.float32), (GRID, GRID), interpolation=cv2.INTER_CUBIC)
    waves *= powder.lumpiness
    x, y = np.meshgrid(axis, axis)
    places = np.stack([x + waves[..., 0], y + waves[..., 1], np.ones_like(x)]).reshape(3, -1)

    parts = np.stack([_fields(lobe, places) for lobe in lobes])
    depth = parts[:, DEPTH].max(axis=0)
    absent = 10 * (parts[:, DEPTH] < np.minimum(depth, 0))  # a lobe has no surface outside its own silhouette
    fields = np.stack([(parts[:, TOP] - absent).max(axis=0), (parts[:, BOTTOM] + absent).min(axis=0), depth], axis=-1)
    fields = fields.reshape(GRID, GRID, 3).astype(np.float32)
    fields[..., TOP] += waves[..., 2]
    fields[..., :DEPTH] = cv2.GaussianBlur(fields[..., :DEPTH], (3, 3), 0.6)
    radius = float(np.sqrt((depth > 0).sum() / np.pi) * (axis[1] - axis[0]))
    return Shape(fields / radius, float(reach / radius))


def _fields(points: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Top, bottom and depth of the points' convex hull at each place (x, y, 1)."""
    edges = ConvexHull(points[:, :2]).equations.astype(np.float32)
    depth = -(edges @ places).max(axis=0)
    # Outside the silhouette the surfaces keep the height of its nearest point, so that they interpolate well.
    inside = places.copy()
    outside = depth < 0
    inside[:2, outside] += edges[(edges @ places[:, outside]).argmax(axis=0), :2].T * depth[outside]
    faces = ConvexHull(points).equations.astype(np.float32)
    upper, lower = (
        (-side[:, [0, 1, 3]] / side[:, 2:3]) @ inside
        for side in (faces[faces[:, 2] > 0.05], faces[faces[:, 2] < -0.05])
    )
    return np.stack([upper.min(axis=0), lower.max(axis=0), depth])


def _surface_points(rng: np.random.Generator, habit: Habit, elongation: float) -> np.ndarray:
    directions = _directions()
    if habit == "sphere":
        return directions * np.exp(rng.normal(0, 0.015, 3))
    axes = np.exp(rng.normal(0, elongation, 3))
    rotation = Rotation.random(rng=rng)
    if habit in ("grain", "faceted"):
        scattered = np.vstack([np.eye(3), -np.eye(3), _corners()]) + rng.normal(0, rng.uniform(0.1, 0.27), (14, 3))
        faces = (
            _unit(scattered) / np.r_[rng.uniform(0.8, 1.1, 6), rng.uniform(0.85, rng.uniform(1.05, 1.45), 8)][:, None]
        )
        sharpness = rng.uniform(3, 13) if habit == "grain" else rng.uniform(9, 30)
    else:
        faces = _corners() if habit == "bipyramid" else np.vstack([np.eye(3), -np.eye(3)])
        sharpness = rng.uniform(2.5, 7) if habit == "rod" else rng.uniform(5, 20)
        length = {"rod": np.exp(elongation * rng.uniform(0.7, 1.15)), "bipyramid": rng.uniform(1.2, 2), "cube": 1}[
            habit
        ]
        if habit == "bipyramid":
            faces = np.vstack([faces, [[0.7, 0, 0], [-0.7, 0, 0]]])  # anatase's tips are cut off
        axes = np.exp(rng.normal(0, 0.06, 3)) * (length, 1, 1) / np.sqrt(length)
        roll = rng.normal(0, 0.25) if habit == "cube" else rng.uniform(0, np.pi)
        rotation = Rotation.from_euler("xy", [roll, rng.normal(0, 0.25)])  # long particles mostly lie flat
    radii = (np.maximum(directions @ faces.T, 0) ** sharpness).sum(axis=1) ** (-1 / sharpness)
    return rotation.apply(directions * radii[:, None] * axes)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _corners() -> np.ndarray:
    return _unit(np.array(list(itertools.product((-1.0, 1.0), repeat=3))))


@cache
def _directions(count: int = 420) -> np.ndarray:
    """Unit vectors spread evenly on a Fibonacci spiral."""
    index = np.arange(count) + 0.5
    z, turn = 1 - 2 * index / count, np.pi * (1 + np.sqrt(5)) * index
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])
