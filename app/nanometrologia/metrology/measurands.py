"""The size and shape of an outline."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from nanometrologia.metrology.inscribed import inscribed_radii
from nanometrologia.particles import MEASURANDS, Measurand

LABELS: dict[Measurand, str] = {
    "ecd_nm": "Equivalent circular diameter",
    "feret_min_nm": "Minimum Feret diameter",
    "feret_max_nm": "Maximum Feret diameter",
    "area_nm2": "Area",
    "perimeter_nm": "Perimeter",
    "inscribed_circle_nm": "Largest inscribed circle",
    "aspect_ratio": "Aspect ratio",
    "circularity": "Circularity",
    "solidity": "Solidity",
}
LENGTH_POWERS = np.array([1, 1, 1, 2, 1, 1, 0, 0, 0])
"""The power of length in each measurand: how many times a relative error of scale enters it."""
UNITS: dict[Measurand, str] = {name: ("", "nm", "nm²")[n] for name, n in zip(LABELS, LENGTH_POWERS, strict=True)}
FERET_MIN = MEASURANDS.index("feret_min_nm")
RANGES: dict[Measurand, tuple[float, float]] = dict.fromkeys(LABELS, (0.0, np.inf)) | {
    "aspect_ratio": (1.0, np.inf),
    "circularity": (0.0, 1.0),
    "solidity": (0.0, 1.0),
}
"""The values that each measurand can take."""

_BATCH_CELLS = 250_000  # vertex pairs handled at once: enough to hide NumPy's overhead, few enough to stay in cache
_THINNEST = 1e-6  # of an outline's extent; keeps the ratios of a collapsed outline finite


def measure_outlines(outlines: Sequence[np.ndarray], x_nm: float = 1.0, y_nm: float = 1.0) -> np.ndarray:
    """(outlines, measurands), in the order of `MEASURANDS`, of simple rings that turn either way.

    The inscribed circle is a diameter. Aspect ratio is maximum over minimum Feret diameter, circularity is
    4π area / perimeter², and solidity is the area over that of the convex hull.
    """
    measured = np.empty((len(outlines), len(MEASURANDS)))
    for batch in _batches([len(outline) for outline in outlines]):
        measured[batch] = _measure(_padded([outlines[index] for index in batch]) * (x_nm, y_nm))
    return measured


def edge_sensitivities(values: np.ndarray) -> np.ndarray:
    """The relative change of each measurand when the whole edge moves outwards by 1 nm."""
    _, feret_min, feret_max, area, perimeter, inscribed, _, _, solidity = values.T
    of_area, of_perimeter = perimeter / area, 2 * np.pi / perimeter
    sizes = [of_area / 2, 2 / feret_min, 2 / feret_max, of_area, of_perimeter, 2 / inscribed]
    shapes = [2 / feret_max - 2 / feret_min, of_area - 2 * of_perimeter, of_area * (1 - solidity)]
    return np.stack(sizes + shapes, axis=-1)


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Indices of outlines with similar numbers of vertices."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * max(lengths[index], 64) ** 2 > _BATCH_CELLS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _padded(rings: Sequence[np.ndarray]) -> np.ndarray:
    """(rings, vertices, 2): each ring closed, then filled up with its first vertex."""
    lengths = np.array([len(ring) for ring in rings])[:, None]
    steps = np.arange(lengths.max() + 1)
    return np.concatenate(rings).take(np.cumsum(lengths)[:, None] - lengths + steps * (steps < lengths), axis=0)


def _signed_areas(rings: np.ndarray) -> np.ndarray:
    x, y = rings[..., 0], rings[..., 1]
    return (x[:, :-1] * y[:, 1:] - x[:, 1:] * y[:, :-1]).sum(axis=1) / 2


def _measure(rings: np.ndarray) -> np.ndarray:
    # About their centre and at unit extent, single precision is ample.
    by_vertex = np.ascontiguousarray(rings.swapaxes(0, 1))  # NumPy is slow to reduce an axis that a short one follows
    low, high = by_vertex.min(axis=0)[:, None], by_vertex.max(axis=0)[:, None]
    extent = np.maximum((high - low).max(axis=2), 1e-9)
    rings = (rings - (low + high) / 2) / extent[..., None]
    signed_area = _signed_areas(rings)
    rings = np.where(signed_area[:, None, None] < 0, rings[:, ::-1], rings)
    sides = np.diff(rings, axis=1)
    lengths = np.sqrt(sides[..., 0] ** 2 + sides[..., 1] ** 2)
    hulls = _padded([cv2.convexHull(ring)[:, 0] for ring in rings.astype(np.float32)])
    area, hull_area, perimeter, inscribed, feret_min, feret_max = np.maximum(
        [
            np.abs(signed_area),
            _signed_areas(hulls.astype(np.float64)),
            lengths.sum(axis=1),
            2 * inscribed_radii(rings, lengths, np.abs(signed_area)),
            *_feret_diameters(hulls),
        ],
        _THINNEST,
    )
    sizes = [2 * np.sqrt(area / np.pi), feret_min, feret_max, area, perimeter, inscribed]
    shapes = [feret_max / feret_min, np.minimum(4 * np.pi * area / perimeter**2, 1), np.minimum(area / hull_area, 1)]
    return np.stack(sizes + shapes, axis=1) * extent**LENGTH_POWERS


def _feret_diameters(hulls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The narrowest caliper lies flat on a side of the hull; the widest joins two of its vertices."""
    x, y = hulls[..., 0], hulls[..., 1]
    dx, dy = np.diff(x), np.diff(y)
    length = np.hypot(dx, dy)
    inward = np.stack([-dy, dx], axis=1) / np.maximum(length, 1e-12)[:, None]
    widths = _largest_products(hulls, inward) - (x[:, 1:] * inward[:, 0] + y[:, 1:] * inward[:, 1])
    squares = x * x + y * y
    farthest = _largest_products(np.stack([x, y, squares], axis=2), np.stack([-2 * x, -2 * y, np.ones_like(x)], axis=1))
    widest = np.sqrt((farthest + squares).max(axis=1))
    return np.where(length > 0, widths, widest[:, None]).min(axis=1), widest


def _largest_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`(first @ second).max(axis=1)`, laid out so that the largest is taken in long runs."""
    products = np.empty((first.shape[1], len(first), second.shape[2]), first.dtype)
    np.matmul(first, second, out=products.swapaxes(0, 1))
    return products.max(axis=0)
