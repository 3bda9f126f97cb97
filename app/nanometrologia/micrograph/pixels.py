"""From any pixel format to grey levels, and from grey levels to the screen."""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from nanometrologia.micrograph.errors import Refusal
from nanometrologia.micrograph.model import Micrograph

_MAX_DRAWN_SHARE = 0.05  # any more colour than this is a tinted picture, not a drawing on a grey one
_MAX_DRAWING_COLOURS = 4
_LARGEST_LEVEL = 1e30  # beyond it, a float marks missing data, and differences would overflow


class Grey(NamedTuple):
    pixels: np.ndarray
    """Finite uint8, uint16 or float32."""
    hidden: np.ndarray | None
    """True on pixels that are transparent, not a number, or drawn in colour."""


def from_channels(channels: np.ndarray) -> Grey:
    """`channels` is [row, col, channel]: grey or RGB, with or without alpha."""
    if channels.dtype == bool:
        channels = channels.astype(np.uint8) * np.uint8(255)
    elif channels.dtype not in (np.uint8, np.uint16):
        with np.errstate(over="ignore", invalid="ignore"):
            channels = channels.astype(np.float32, copy=False)
    count = channels.shape[-1]
    masks = []
    if count >= 3:
        rgb = np.ascontiguousarray(channels[..., :3])
        if (rgb[..., 0] == rgb[..., 1]).all() and (rgb[..., 1] == rgb[..., 2]).all():
            pixels = rgb[..., 0].copy()
        else:
            pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
            masks.append(_if_sparse(_is_coloured(rgb)))
    else:
        pixels = np.ascontiguousarray(channels[..., 0])
    if count in (2, 4) and channels[..., -1].any():  # an alpha of zero throughout is padding
        masks.append(channels[..., -1] == 0)
    if pixels.dtype == np.float32 and (missing := ~(np.abs(pixels) < _LARGEST_LEVEL)).any():
        if missing.all():
            raise Refusal("holds no numbers: every pixel is NaN or infinite.")
        pixels = np.where(missing, np.median(pixels[~missing]), pixels)
        masks.append(missing)
    return Grey(pixels, union(masks))


def from_palette(indices: np.ndarray, palette: np.ndarray) -> Grey:
    """`palette` is [index, rgb] and covers every index."""
    if indices.dtype == bool:
        indices = indices.astype(np.uint8)
    levels = cv2.cvtColor(np.ascontiguousarray(palette[None]), cv2.COLOR_RGB2GRAY)[0]
    colours = np.flatnonzero(_is_coloured(palette))
    if not colours.size:
        return Grey(_looked_up(levels, indices), None)
    coloured = _looked_up(_is_coloured(palette).view(np.uint8), indices).view(bool)
    # Zeiss keeps some entries of a grey ramp for annotations. A program that processes such an image puts grey
    # levels on all of them.
    is_ramp = np.mean(levels == np.arange(len(levels))) > 0.75
    if is_ramp and np.unique(indices[coloured]).size > _MAX_DRAWING_COLOURS:
        return Grey(np.array(indices), None)
    return Grey(_looked_up(levels, indices), union([_if_sparse(coloured)]))


def union(masks: list[np.ndarray | None]) -> np.ndarray | None:
    """The pixels in any of the masks, or None when there are none."""
    filled = [mask for mask in masks if mask is not None and mask.any()]
    return reduce(np.logical_or, filled) if filled else None


def level_range(pixels: np.ndarray) -> tuple[float, float]:
    """The darkest and brightest levels, a few dead or hot pixels aside."""
    step = 1 + max(pixels.shape) // 700
    sample = pixels[::step, ::step].ravel()
    ranks = [round(share * (len(sample) - 1)) for share in (0.0001, 0.9999)]
    if sample.dtype == np.float32:
        black, white = np.partition(sample, ranks)[ranks]
    else:
        black, white = np.bincount(sample).cumsum().searchsorted(ranks, side="right")
    return (float(black), float(white)) if black < white else (float(pixels.min()), float(pixels.max()))


def stretched(pixels: np.ndarray, black: float, white: float) -> np.ndarray:
    """8-bit levels, with `black` at 0 and `white` at 255."""
    if white <= black:
        return np.zeros(pixels.shape, np.uint8)
    if pixels.dtype == np.float32:
        return cv2.convertScaleAbs((np.clip(pixels, black, white) - black) / (white - black), alpha=255)
    levels = np.arange(np.iinfo(pixels.dtype).max + 1)
    table = np.clip((levels - black) / (white - black) * 255 + 0.5, 0, 255).astype(np.uint8)
    return _looked_up(table, pixels)


def display_pixels(micrograph: Micrograph, max_side: int | None = None) -> np.ndarray:
    """The whole image in 8 bits, shrunk to `max_side` if it is larger.

    An 8-bit image is shown as it was saved. A deeper one is stretched over the levels of its sample, so that neither
    a white data bar nor a few hot pixels leave it dark.
    """
    pixels = micrograph.pixels
    if pixels.dtype != np.uint8:
        pixels = stretched(pixels, *level_range(pixels[micrograph.area.slices]))
    if max_side is not None and (factor := max_side / max(pixels.shape)) < 1:
        size = [max(1, round(side * factor)) for side in pixels.shape[::-1]]
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return pixels


def _looked_up(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`table[indices]`, which OpenCV does several times faster for a table of 256 entries."""
    return cv2.LUT(indices, table) if indices.dtype == np.uint8 and len(table) == 256 else table[indices]


def _is_coloured(rgb: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(rgb, -1, 0)
    strongest = np.maximum(np.maximum(red, green), blue)
    with np.errstate(over="ignore", invalid="ignore"):
        return strongest - np.minimum(np.minimum(red, green), blue) > strongest.max() / 4


def _if_sparse(coloured: np.ndarray) -> np.ndarray | None:
    return coloured if np.count_nonzero(coloured) < _MAX_DRAWN_SHARE * coloured.size else None
