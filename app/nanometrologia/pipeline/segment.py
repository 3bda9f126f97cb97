"""The UNet's outline of the particle in a box."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import shapely

from nanometrologia.outlines import polygons, simple_ring, trace_each
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import View, cut, hints_of, network_input

SMALLEST_AREA_PX2 = 6.0


def probability_maps(unet: Network, greys: np.ndarray, hints: np.ndarray) -> np.ndarray:
    """(crops, (visible, whole), 64, 64). Nothing is visible beyond the image."""
    (maps,) = unet(network_input(greys, hints))
    maps /= 2  # the logistic function, vectorised and in place
    np.tanh(maps, out=maps)
    maps += 1
    maps /= 2
    np.minimum(maps[:, 0], hints + 1, out=maps[:, 0])
    return maps


def outlines_of(maps: np.ndarray) -> list[np.ndarray | None]:
    """In the crops' pixels. Leaving out every second vertex moves a diameter by less than 0.1 %."""
    return [None if outline is None or len(outline) < 12 else outline[::2] for outline in trace_each(maps, 0.5)]


def segment(view: View, unet: Network, boxes: Sequence[np.ndarray]) -> list[np.ndarray | None]:
    """A simple ring in the view's pixels for each box, or None where the UNet sees no particle."""
    crops = [cut(view, box) for box in boxes]
    maps = probability_maps(unet, np.stack([crop.grey for crop in crops]), hints_of(crops))
    size = np.array(view.pixels.shape[::-1], float)
    rings = {
        index: np.minimum(np.maximum(crop.to_image(outline), 0), size).round(2)
        for index, (crop, outline) in enumerate(zip(crops, outlines_of(maps[:, 0]), strict=True))
        if outline is not None
    }
    for index in compress(rings, ~shapely.is_valid(polygons(list(rings.values())))):
        rings[index] = simple_ring(rings[index])
    rings = {index: ring for index, ring in rings.items() if len(ring)}
    large = set(compress(rings, shapely.area(polygons(list(rings.values()))) >= SMALLEST_AREA_PX2))
    return [rings[index] if index in large else None for index in range(len(crops))]
