"""Pictures for the screen: thumbnails, tiles and single particles."""

import math

import cv2
import imagecodecs
import numpy as np

from nanometrologia.exports import CLASS_COLOURS, encode_png
from nanometrologia.lab import images
from nanometrologia.lab.cache import Cache
from nanometrologia.lab.errors import NotFound
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Image
from nanometrologia.micrograph import Micrograph, display_pixels
from nanometrologia.particles import Particle

THUMBNAIL_PX = 256
TILE_PX = 512
CROP_PX = 192


def thumbnail_jpeg(micrograph: Micrograph) -> bytes:
    return bytes(imagecodecs.jpeg8_encode(np.ascontiguousarray(display_pixels(micrograph, THUMBNAIL_PX)), level=85))


def _pyramids() -> Cache[list[np.ndarray]]:
    return Cache(capacity=100_000_000, size=lambda levels: sum(level.nbytes for level in levels))


def _pyramid(db: Db, image: Image) -> list[np.ndarray]:
    """The image in 8 bits, then halved again and again until one tile holds it."""

    def make(_: object) -> list[np.ndarray]:
        levels = [display_pixels(images.picture_reader(db, image)())]
        while max(levels[-1].shape) > TILE_PX:
            rows, cols = levels[-1].shape
            even = cv2.copyMakeBorder(levels[-1], 0, rows % 2, 0, cols % 2, cv2.BORDER_REPLICATE)
            levels.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return levels

    return db.lab.cache(_pyramids).get(image.id, image.area, make)


def tile_png(db: Db, image: Image, level: int, col: int, row: int) -> bytes:
    levels = _pyramid(db, image)
    if level >= len(levels) or not (part := levels[level][row * TILE_PX :, col * TILE_PX :][:TILE_PX, :TILE_PX]).size:
        raise NotFound(f"{image.name} has no such tile. Its levels run from 0 to {len(levels) - 1}.")
    return encode_png(np.pad(part, [(0, TILE_PX - side) for side in part.shape]))


def crop_png(db: Db, image: Image, particle: Particle) -> bytes:
    """The particle among its neighbours, with its outline in its class's colour."""
    levels = _pyramid(db, image)
    low, high = particle.outline.min(axis=0), particle.outline.max(axis=0)
    zoom = CROP_PX / (2 * (high - low).max())
    level = min(max(0, math.floor(-math.log2(zoom))), len(levels) - 1)
    shift, step = CROP_PX / 2 - zoom * (low + high) / 2, zoom * 2**level
    # OpenCV puts the first pixel's centre at (0, 0).
    warp = np.column_stack([np.eye(2) * step, shift + step / 2 - 0.5])
    grey = cv2.warpAffine(levels[level], warp, (CROP_PX, CROP_PX), flags=cv2.INTER_CUBIC)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    vertices = np.rint((particle.outline * zoom + shift - 0.5) * 16).astype(np.int32)
    cv2.polylines(picture, [vertices], True, CLASS_COLOURS[particle.particle_class], 1, cv2.LINE_AA, 4)
    return encode_png(picture)
