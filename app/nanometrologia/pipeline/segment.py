"""The UNet's outline of the particle in a box."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.special import expit

from nanometrologia.outlines import simple_ring, trace
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import View, cut, network_input

SMALLEST_AREA_PX2 = 6.0


def probability_maps(unet: Network, greys: np.ndarray, hints: np.ndarray) -> np.ndarray:
    """(crops, (visible, whole), 64, 64). Nothing is visible beyond the image."""
    maps = expit(unet(network_input(greys, hints))[0])
    maps[:, 0] = np.minimum(maps[:, 0], hints + 1)
    return maps


def outline_of(probabilities: np.ndarray) -> np.ndarray | None:
    """In the crop's pixels. Leaving out every second vertex moves a diameter by less than 0.1 %."""
    outline = trace(probabilities, 0.5)
    return None if outline is None or len(outline) < 12 else outline[::2]


def segment(view: View, unet: Network, boxes: Sequence[np.ndarray]) -> list[np.ndarray | None]:
    """A simple ring in the view's pixels for each box, or None where the UNet sees no particle."""
    crops = [cut(view, box) for box in boxes]
    maps = probability_maps(unet, np.stack([crop.grey for crop in crops]), np.stack([crop.hint for crop in crops]))
    outlines = [outline_of(visible) for visible in maps[:, 0]]
    rings = [
        None if outline is None else simple_ring(np.clip(crop.to_image(outline), 0, view.pixels.shape[::-1]).round(2))
        for crop, outline in zip(crops, outlines, strict=True)
    ]
    return [ring if shapely.Polygon(ring).area >= SMALLEST_AREA_PX2 else None for ring in rings]
