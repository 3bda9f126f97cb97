"""A micrograph with its outlines, coloured by class, and a scale bar."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import imagecodecs
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nanometrologia.exports.fonts import TEXT_FONT
from nanometrologia.exports.rings import Rings, places_within
from nanometrologia.metrology import classes_of
from nanometrologia.micrograph import Micrograph, display_pixels
from nanometrologia.particles import Particle, ParticleClass

CLASS_COLOURS: dict[ParticleClass, tuple[int, int, int]] = {
    "isolated": (86, 180, 233),
    "complete": (0, 158, 115),
    "touch_complete": (53, 99, 233),
    "masked": (230, 159, 0),
    "unusable": (204, 121, 167),
    "discard": (184, 69, 0),
}
"""RGB, as on the pages: cool for the fully imaged and warm for the others."""

_WHITE = (255, 255, 255)
_FRACTION_BITS = 4
_DASH_PERIOD = 6  # in line widths
_DASH = np.array([0, 0.2, 0.4])  # its points, in periods. A line's round ends lengthen it


@dataclass(frozen=True)
class ScaleBar:
    length_nm: float

    @classmethod
    def fitting(cls, field_width_nm: float) -> "ScaleBar":
        """The longest bar of 1, 2 or 5 times a power of ten that spans at most a quarter of the field."""
        longest_nm = field_width_nm / 4
        power = 10.0 ** math.floor(math.log10(longest_nm))
        return cls(max((step * power for step in (2, 5) if step * power <= longest_nm), default=power))

    @property
    def label(self) -> str:
        size_nm, unit = (1e6, "mm") if self.length_nm >= 1e6 else (1e3, "µm") if self.length_nm >= 1e3 else (1, "nm")
        return f"{self.length_nm / size_nm:g} {unit}"


def draw_outlines(
    micrograph: Micrograph,
    particles: Sequence[Particle],
    regions: Sequence[np.ndarray] = (),
    max_side: int | None = None,
) -> np.ndarray:
    """The whole image as RGB with its outlines, and each masked particle's whole outline dashed.

    The analysed area is framed in white, and excluded `regions` are veiled.
    """
    picture = cv2.cvtColor(display_pixels(micrograph, max_side), cv2.COLOR_GRAY2RGB)
    height, width = micrograph.pixels.shape
    zoom = np.array([picture.shape[1] / width, picture.shape[0] / height])
    thickness = max(1, round(max(picture.shape) / 1500))

    def vertices(outline: np.ndarray) -> np.ndarray:
        """OpenCV puts the first pixel's centre at (0, 0)."""
        return np.rint((outline * zoom - 0.5) * 2**_FRACTION_BITS).astype(np.int32)

    def draw(lines: Sequence[np.ndarray], colour: tuple[int, int, int], closed: bool = True) -> None:
        cv2.polylines(picture, lines, closed, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)

    by_class = defaultdict(list)
    for particle, name in zip(particles, classes_of(particles), strict=True):
        by_class[name].append(particle)
    wholes = [one.evidence.whole_outline for one in by_class["masked"] if one.evidence]
    if wholes := [whole for whole in wholes if len(whole)]:
        dashes = _dashes(Rings(wholes), _DASH_PERIOD * thickness / zoom[0])
        draw(list(vertices(dashes)), CLASS_COLOURS["masked"], closed=False)
    for name, colour in reversed(CLASS_COLOURS.items()):  # the fully imaged lie on top
        rings = Rings([particle.outline for particle in by_class[name]])
        draw(rings.split(vertices(rings.points)), colour)
    if len(regions):
        veil = picture.copy()
        for region in regions:
            cv2.fillPoly(veil, [vertices(region)], _WHITE, cv2.LINE_AA, _FRACTION_BITS)
        cv2.addWeighted(picture, 0.6, veil, 0.4, 0, dst=picture)
    left, top, right, bottom = (area := micrograph.area).left, area.top, area.right, area.bottom
    if (left, top, right, bottom) != (0, 0, width, height):
        draw([vertices(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]))], _WHITE)
    return picture


def _dashes(rings: Rings, period: float) -> np.ndarray:
    """(dashes, points, 2), evenly spaced around each ring."""
    points = rings.points[:, 0] + 1j * rings.points[:, 1]
    # One path goes round each ring, back to its start and on to the next.
    path = np.insert(points, rings.starts + rings.counts, points[rings.starts])
    along = np.append(0, np.abs(np.diff(path)).cumsum())
    starts = rings.starts + np.arange(len(rings.starts))
    lengths = along[starts + rings.counts] - along[starts]
    counts = np.maximum(np.rint(lengths / period), 1).astype(int)
    offsets, periods = (np.repeat(values, counts)[:, None] for values in (along[starts], lengths / counts))
    dashes = np.interp(offsets + (places_within(counts)[:, None] + _DASH) * periods, along, path)
    return np.stack([dashes.real, dashes.imag], axis=-1)


def overlay_png(micrograph: Micrograph, particles: Sequence[Particle], regions: Sequence[np.ndarray] = ()) -> bytes:
    """The image at its own size with its outlines. The scale bar is on a strip below, so that it hides nothing."""
    picture = draw_outlines(micrograph, particles, regions)
    if micrograph.scale is not None:
        picture = np.vstack([picture, _scale_strip(picture.shape[1], micrograph.scale.x_nm)])
    return encode_png(picture)


def encode_png(picture: np.ndarray) -> bytes:
    """Without filters, which double the time and gain nothing on noise."""
    return bytes(imagecodecs.png_encode(picture, level=1, filter=imagecodecs.PNG.FILTER.NONE))


def _scale_strip(width: int, pixel_size_nm: float) -> np.ndarray:
    bar, unit = ScaleBar.fitting(width * pixel_size_nm), max(3, width // 160)
    strip = Image.new("RGB", (width, 5 * unit))
    pen, end = ImageDraw.Draw(strip), 2 * unit + round(bar.length_nm / pixel_size_nm)
    pen.rectangle((2 * unit, 2 * unit, end - 1, 3 * unit - 1), _WHITE)
    pen.text((end + 2 * unit, 2.5 * unit), bar.label, _WHITE, ImageFont.truetype(TEXT_FONT, 3 * unit), anchor="lm")
    return np.asarray(strip)
