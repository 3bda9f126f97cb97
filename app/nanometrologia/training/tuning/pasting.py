"""New scenes from real agglomerates, turned and pasted onto empty backgrounds (annex K of Monchot's thesis)."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from nanometrologia.training.augment import turn
from nanometrologia.training.corpus import Example

MARGIN_PX = 6
"""An agglomerate takes this much substrate with it, so that smoothing the seam leaves the particles' edges alone."""
BARE_SIDE_PX = (48, 384)
SCENE_PX = 384
LARGEST_AGGLOMERATE_PX = 1024
"""A scene grows to hold its largest, and many scenes are kept in memory."""
MOST_AGGLOMERATES = 12

_Frame = tuple[int, int, int, int]
"""Left, top, right and bottom."""


@dataclass(frozen=True, eq=False)
class Agglomerate:
    pixels: np.ndarray
    mask: np.ndarray
    """The particles and their margin."""
    outlines: list[np.ndarray]
    allowed: np.ndarray
    """The rows of `Example.allowed` for these outlines."""
    substrate: float
    """The grey level around it."""

    def turned(self, rng: np.random.Generator) -> "Agglomerate":
        """Mirrored or not, and turned by any angle."""
        angle = rng.uniform(0, 2 * np.pi)
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (rng.choice([-1, 1]), 1)
        points = np.concatenate(self.outlines) @ linear.T
        shift = MARGIN_PX + 4 - points.min(axis=0)
        size = np.ceil(points.max(axis=0) + shift + MARGIN_PX + 4).astype(int).tolist()
        # OpenCV puts the first pixel's centre at (0, 0), and outlines at (0.5, 0.5).
        matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
        pixels = cv2.warpAffine(self.pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.warpAffine(self.mask.view(np.uint8), matrix, size, flags=cv2.INTER_NEAREST) > 0
        outlines = [outline @ linear.T + shift for outline in self.outlines]
        return Agglomerate(pixels, mask, outlines, self.allowed, self.substrate)


def covered(shape: tuple[int, ...], outlines: list[np.ndarray]) -> np.ndarray:
    """True on the particles and their margin."""
    inside = np.zeros(shape, np.uint8)
    for outline in outlines:  # one call for all would leave their overlaps empty
        cv2.fillPoly(inside, [np.floor(outline).astype(np.int32)], 1)
    return cv2.dilate(inside, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * MARGIN_PX + 1,) * 2)) > 0


def agglomerates(example: Example) -> Iterator[Agglomerate]:
    """Each group of particles that touch, but for those that the frame cuts."""
    assert example.allowed is not None
    height, width = example.pixels.shape
    groups, _ = ndimage.label(covered((height, width), example.outlines))
    firsts = np.array([outline[0] for outline in example.outlines]).reshape(-1, 2).astype(int)
    group_of = groups[firsts[:, 1].clip(0, height - 1), firsts[:, 0].clip(0, width - 1)]
    for group, (rows, cols) in enumerate(ndimage.find_objects(groups), 1):
        is_whole = rows.start and cols.start and rows.stop < height and cols.stop < width
        if is_whole and max(example.pixels[rows, cols].shape) <= LARGEST_AGGLOMERATE_PX:
            pixels, mask = example.pixels[rows, cols], groups[rows, cols] == group
            members = np.flatnonzero(group_of == group)
            outlines = [example.outlines[index] - (cols.start, rows.start) for index in members]
            substrate = float(np.median(pixels[mask & ~ndimage.binary_erosion(mask)]))
            yield Agglomerate(pixels, mask, outlines, example.allowed[members], substrate)


def bare_patches(pixels: np.ndarray, taken: np.ndarray, most: int = 4) -> list[np.ndarray]:
    """The largest squares of substrate that do not overlap. A heap that fills the frame has none."""
    free, patches = np.pad(~taken, 1).view(np.uint8), []
    for _ in range(most):
        room = cv2.distanceTransform(free, cv2.DIST_C, 3)
        row, col = np.unravel_index(room.argmax(), room.shape)
        reach = min(int(room[row, col]) - 1, BARE_SIDE_PX[1] // 2)
        if 2 * reach < BARE_SIDE_PX[0]:
            break
        free[row - reach : row + reach, col - reach : col + reach] = 0
        patches.append(pixels[row - reach - 1 : row + reach - 1, col - reach - 1 : col + reach - 1].copy())
    return patches


def background(patch: np.ndarray, height: int, width: int) -> np.ndarray:
    """The patch, mirrored again and again, which leaves no seam."""
    grown = np.pad(patch, ((0, max(0, height - patch.shape[0])), (0, max(0, width - patch.shape[1]))), "symmetric")
    return grown[:height, :width].copy()


def pasted_scene(rng: np.random.Generator, library: list[Agglomerate], patches: list[np.ndarray]) -> Example:
    """Each agglomerate leaves eight smaller frames around it, and the next goes into one of them."""
    pieces = [library[index].turned(rng) for index in rng.integers(len(library), size=MOST_AGGLOMERATES)]
    pieces.sort(key=lambda piece: -piece.mask.size)
    height, width = np.maximum(SCENE_PX, pieces[0].mask.shape).tolist()
    pixels = background(turn(rng, patches[rng.integers(len(patches))]), height, width)
    substrate = float(np.median(pixels))
    frames: list[_Frame] = [(0, 0, width, height)]
    outlines, allowed = [], []
    for piece in pieces:
        down, across = piece.mask.shape
        roomy = [frame for frame in frames if frame[2] - frame[0] >= across and frame[3] - frame[1] >= down]
        if not roomy:
            continue
        left, top, right, bottom = frame = roomy[rng.integers(len(roomy))]
        x, y = int(rng.integers(left, right - across + 1)), int(rng.integers(top, bottom - down + 1))
        _paste(pixels[y : y + down, x : x + across], piece, substrate)
        outlines += [outline + np.array([x, y]) for outline in piece.outlines]
        allowed.append(piece.allowed)
        columns, rows = itertools.pairwise((left, x, x + across, right)), itertools.pairwise((top, y, y + down, bottom))
        frames += [(x0, y0, x1, y1) for (x0, x1), (y0, y1) in itertools.product(columns, rows)]
        frames.remove(frame)
        frames.remove((x, y, x + across, y + down))
    return Example(pixels, outlines, None, allowed=np.concatenate(allowed))


def _paste(window: np.ndarray, piece: Agglomerate, substrate: float) -> None:
    # Images differ in brightness, and a step around every agglomerate would give it away.
    window[piece.mask] = piece.pixels[piece.mask] + (substrate - piece.substrate)
    seam = cv2.morphologyEx(piece.mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    window[seam] = cv2.medianBlur(np.ascontiguousarray(window), 5)[seam]
