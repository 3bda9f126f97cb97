"""The sample area as the networks see it. Training cuts and normalises with these same functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from nanometrologia.micrograph.model import Micrograph
from nanometrologia.outlines import rasterise
from nanometrologia.pipeline.orientation import Orientation, standard_orientation

CROP_PX = 64
CROP_ZOOM_OUT = 1.55
"""A crop's side over its box's longer side."""


@dataclass(frozen=True, eq=False)
class View:
    pixels: np.ndarray
    overlay: np.ndarray | None = None
    origin: tuple[int, int] = (0, 0)
    """Where the sample area's corner is in the file, as (x, y)."""
    orientation: Orientation = field(default_factory=Orientation)
    """What was done to the sample area to give `pixels` and `overlay`."""

    def to_file(self, points: np.ndarray) -> np.ndarray:
        # Rounding keeps 0.1 + 2 from printing with 16 digits, and makes the way back exact.
        return (self.orientation.undone(points) + self.origin).round(6)

    def from_file(self, points: np.ndarray) -> np.ndarray:
        return self.orientation.of_points(points - self.origin).round(6)

    def is_overlaid(self, outline: np.ndarray) -> bool:
        """Whether lettering lies over more than a trace of the outline's inside."""
        if self.overlay is None:
            return False
        (left, top), (right, bottom) = outline.min(axis=0).astype(int), np.ceil(outline.max(axis=0)).astype(int)
        overlay = self.overlay[top:bottom, left:right]
        if not overlay.any():
            return False
        inside = rasterise(outline - (left, top), overlay.shape)
        return bool(inside[overlay].sum() > 0.02 * inside.sum())

    @cached_property
    def _levels(self) -> tuple[float, float]:
        """Black and white. The median filter keeps single hot or dead pixels from setting them."""
        smooth = cv2.medianBlur(np.ascontiguousarray(self.pixels), 3)
        if self.overlay is not None and not self.overlay.all():
            smooth = smooth[~self.overlay]
        return float(smooth.min()), float(smooth.max())

    def read(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """A window with levels of about 0 to 1, whatever the bit depth. Beyond the image, its edge is repeated."""
        height, width = self.pixels.shape
        x0, y0 = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
        x1, y1 = max(min(right, width), x0 + 1), max(min(bottom, height), y0 + 1)
        black, white = self._levels
        window = (self.pixels[y0:y1, x0:x1].astype(np.float32, order="C") - black) / ((white - black) or 1.0)
        window.clip(-0.25, 1.25, out=window)
        above, before = min(max(y0 - top, 0), bottom - top - 1), min(max(x0 - left, 0), right - left - 1)
        below, after = bottom - top - above - (y1 - y0), right - left - before - (x1 - x0)
        if not (above or below or before or after):
            return window
        return cv2.copyMakeBorder(window, above, below, before, after, cv2.BORDER_REPLICATE)


_views: WeakKeyDictionary[Micrograph, View] = WeakKeyDictionary()


def view_of(micrograph: Micrograph) -> View:
    """Remembered while the micrograph lives, since finding its levels reads every pixel."""
    if micrograph not in _views:
        area, overlay = micrograph.area, micrograph.overlay
        pixels = micrograph.pixels[area.slices]
        orientation = standard_orientation(pixels)
        overlay = None if overlay is None else orientation.of_pixels(overlay[area.slices])
        _views[micrograph] = View(orientation.of_pixels(pixels), overlay, (area.left, area.top), orientation)
    return _views[micrograph]


def resize(window: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinking = width < window.shape[1]
    return cv2.resize(window, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


@dataclass(frozen=True, eq=False)
class Crop:
    """A square around a box, resampled to `CROP_PX`."""

    grey: np.ndarray
    box: tuple[float, ...]
    image_size: tuple[int, ...]
    origin: np.ndarray
    step_px: float
    """Image pixels per crop pixel."""

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return points * self.step_px + self.origin

    def mask(self, outline: np.ndarray) -> np.ndarray:
        return rasterise((outline - self.origin) / self.step_px, (CROP_PX, CROP_PX))

    def blurred(self, width_px: float) -> np.ndarray:
        """The crop of an image blurred by a Gaussian whose standard deviation is `width_px` image pixels."""
        return cv2.GaussianBlur(self.grey, (0, 0), width_px / self.step_px) if width_px else self.grey


def cut(view: View, box: np.ndarray) -> Crop:
    left, top, right, bottom = box.tolist()
    side = round(max(right - left, bottom - top) * CROP_ZOOM_OUT) + 3
    x, y = round((left + right - side) / 2), round((top + bottom - side) / 2)
    grey = resize(view.read(x, y, x + side, y + side), CROP_PX, CROP_PX)
    return Crop(grey, (left, top, right, bottom), view.pixels.shape[::-1], np.array([x, y]), side / CROP_PX)


def hints_of(crops: Sequence[Crop]) -> np.ndarray:
    """For each crop, says which particle is meant: 1 in the box, 0 around it and -1 beyond the image."""
    corners = np.array([(*crop.box, 0, 0, *crop.image_size) for crop in crops]).reshape(-1, 2, 2, 2)
    origins, steps_px = np.array([crop.origin for crop in crops]), np.array([crop.step_px for crop in crops])
    corners = (corners - origins[:, None, None]) / steps_px[:, None, None, None]
    before = (corners[..., None] - np.arange(CROP_PX)).clip(0, 1).astype(np.float32)
    (box_x, box_y), (image_x, image_y) = (before[:, :, 1] - before[:, :, 0]).transpose(1, 2, 0, 3)
    return (box_y[..., None] * box_x[:, None] + 1) * (image_y[..., None] * image_x[:, None]) - 1


def network_input(greys: np.ndarray, guides: np.ndarray) -> np.ndarray:
    """(crops, 2, 64, 64): standardised grey levels, with the hints for the UNet or the masks for the classifier."""
    batch = np.stack([greys, guides], axis=1, dtype=np.float32)
    levels = batch[:, 0].reshape(len(batch), -1)
    levels -= levels.mean(axis=1, keepdims=True)
    # The floor keeps a faint mark on the substrate fainter than a particle.
    levels /= np.sqrt(np.vecdot(levels, levels)[:, None] / levels.shape[1]) + 0.03
    return batch
