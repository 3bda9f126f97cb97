"""The particles of all the images together: which of them count, for how much, and why the others do not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nanometrologia.metrology.frame import LARGEST_WEIGHT, frame_weights, region_weights
from nanometrologia.metrology.measurands import FERET_MIN, LENGTH_POWERS
from nanometrologia.metrology.method import CountingRule, Method
from nanometrologia.metrology.table import ParticleTable, measure_particles
from nanometrologia.micrograph.model import Area, Scale
from nanometrologia.particles import CLASSES

Status = Literal[
    "counted",
    "image_excluded",
    "repeated_image",
    "outside_area",
    "excluded_region",
    "cut_by_frame",
    "outside_size_range",
    "masked",
    "unusable",
    "discard",
    "not_sure_enough",
]
STATUS_LABELS: dict[Status, str] = {
    "counted": "Counted",
    "image_excluded": "In an excluded image",
    "repeated_image": "In a copy of another image",
    "outside_area": "Outside the analysed area",
    "excluded_region": "In an excluded region",
    "cut_by_frame": "Cut by the frame",
    "outside_size_range": "Outside the size range",
    "masked": "Partly hidden",
    "unusable": "Mostly hidden",
    "discard": "Badly outlined",
    "not_sure_enough": "Not sure enough",
}
"""After "counted", the reasons for a weight of 0 in the order in which they are tried."""
RULE_LABELS: dict[CountingRule, str] = {
    "weighted": "Weighted by probability",
    "thesis": "At least 95 % sure",
    "all_visible": "Every visible particle",
}
LEAST_PROBABILITY = 0.05
"""Under the weighted rule, a particle less likely than this to be fully imaged is not counted at all."""
THESIS_PROBABILITY = 0.95
RESOLUTION_LIMIT_PX = 10

_LEAST_SHARED_OUTLINES = 3
_NO_PARTICLES = measure_particles([], Scale(1, 1, ""))


@dataclass(frozen=True, eq=False)
class SampleImage:
    name: str
    checksum: str
    area: Area
    scale: Scale
    table: ParticleTable
    key: int | str | None = None
    """The caller's own handle on the image, handed back with its particles. No number depends on it."""
    excluded: bool = False
    excluded_regions: Sequence[np.ndarray] = ()
    """Rings of (x, y) in pixels."""

    @property
    def handle(self) -> int | str:
        return self.name if self.key is None else self.key

    @property
    def frame(self) -> tuple[int, int, int, int]:
        return self.area.left, self.area.top, self.area.right, self.area.bottom

    @property
    def coarser_nm(self) -> float:
        """The longer side of a pixel."""
        return max(self.scale.x_nm, self.scale.y_nm)


class Census:
    """Arrays with an entry for every detected particle. Images come in the order of their checksums."""

    def __init__(self, images: Iterable[SampleImage], method: Method) -> None:
        self.images = sorted(images, key=lambda image: (image.checksum, image.name))
        self.method = method
        self._columns: dict[str, np.ndarray] = {}
        self.detected = np.array([len(image.table) for image in self.images], int)
        self.image_index = np.repeat(np.arange(len(self.images)), self.detected)
        self.p_fully_imaged, self.classes = self.column("p_fully_imaged"), self.column("classes")
        self.has_evidence = self.column("has_evidence")
        powers = np.array([image.scale.x_nm for image in self.images], float)[:, None] ** LENGTH_POWERS
        self.values = self.column("sizes") * self.each(powers)
        """(particles, measurands), in nm."""

        boxes = self.column("boxes").astype(float)
        frames = self.each(np.array([image.frame for image in self.images], float).reshape(-1, 4))
        self.centres_px = (boxes[:, :2] + boxes[:, 2:]) / 2
        clear_of_frame, edge_weights = frame_weights(boxes, frames)
        clear_of_regions = np.ones(len(boxes), bool)
        for image, rows in zip(self.images, self.slices(), strict=True):
            if len(image.excluded_regions) and len(image.table):
                clear_of_regions[rows], factors = region_weights(image.table.rims, image.frame, image.excluded_regions)
                edge_weights[rows] *= factors
        self.edge_weights = np.minimum(edge_weights, LARGEST_WEIGHT)

        excluded = np.array([image.excluded for image in self.images], bool)
        self.repeated = self._repeated(excluded)
        """For each image, whether it is a copy of another that counts in its place."""
        self._misplaced = [
            self.each(excluded),
            self.each(self.repeated),
            ((self.centres_px < frames[:, :2]) | (self.centres_px > frames[:, 2:])).any(axis=1),
            ~clear_of_regions,
            ~clear_of_frame,
        ]
        self.in_view = ~np.logical_or.reduce(self._misplaced)
        feret_min = self.values[:, FERET_MIN]
        self.in_range = (feret_min >= (method.size_min_nm or 0)) & (feret_min <= (method.size_max_nm or np.inf))
        self.eligible = self.in_view & self.in_range
        """Whether a particle would count if it were fully imaged."""
        self.weights = self.weights_under(method.counting_rule)
        self.counted = np.flatnonzero(self.weights)

    def _repeated(self, excluded: np.ndarray) -> np.ndarray:
        """One picture saved in two formats has two checksums but the same outlines. The most reviewed copy counts."""
        count, fingerprints = len(self.images), self.column("fingerprints")
        in_order = np.sort(fingerprints)
        if (in_order[1:] != in_order[:-1]).all():
            return np.zeros(count, bool)
        reviewed = np.bincount(self.image_index, self.column("decided") | self.column("edited"), count)
        rows = np.lexsort((-self.each(reviewed), self.each(excluded)))
        _, first, same = np.unique(fingerprints[rows], return_index=True, return_inverse=True)
        owners = self.image_index[rows]
        shared = np.bincount(owners, owners[first][same] != owners, count)
        return (shared >= _LEAST_SHARED_OUTLINES) & (2 * shared > self.detected) & ~excluded

    def each(self, of_images: np.ndarray) -> np.ndarray:
        """A value for each image, repeated for each of its particles."""
        return np.repeat(of_images, self.detected, axis=0)

    def slices(self) -> list[slice]:
        """The rows of each image."""
        ends = np.cumsum(self.detected).tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def column(self, name: str, measurand: int | None = None) -> np.ndarray:
        """A field of `ParticleTable`, or one measurand's part of it. Do not write to it."""
        if measurand is not None:
            return self._joined(name, measurand)
        if name not in self._columns:
            self._columns[name] = self._joined(name, None)
        return self._columns[name]

    def _joined(self, name: str, measurand: int | None) -> np.ndarray:
        """Where tables differ in their number of members, the missing ones are zero."""
        parts = [getattr(image.table, name) for image in self.images] or [getattr(_NO_PARTICLES, name)]
        if measurand is not None:
            parts = [part[:, measurand] for part in parts]
        if parts[0].ndim == 2:
            width = max(part.shape[1] for part in parts)
            parts = [p if p.shape[1] == width else np.pad(p, ((0, 0), (0, width - p.shape[1]))) for p in parts]
        return np.concatenate(parts)

    def worth_under(self, rule: CountingRule) -> np.ndarray:
        """What the rule makes of each particle's class, from 0 to 1."""
        if rule == "weighted":
            return self.p_fully_imaged * (self.p_fully_imaged >= LEAST_PROBABILITY)
        kept = self.p_fully_imaged >= THESIS_PROBABILITY if rule == "thesis" else ~self.has_class("discard")
        return kept.astype(float)

    def weights_under(self, rule: CountingRule) -> np.ndarray:
        return self.worth_under(rule) * self.edge_weights * self.eligible

    def has_class(self, name: str) -> np.ndarray:
        return self.classes == CLASSES.index(name)

    @cached_property
    def statuses(self) -> np.ndarray:
        """Indices into `STATUS_LABELS`."""
        by_class = [self.has_class(name) for name in ("masked", "unusable", "discard")]
        tests = [self.weights > 0, *self._misplaced, ~self.in_range, *by_class]
        return np.select(tests, list(range(len(tests))), default=len(tests))

    @cached_property
    def counted_by_image(self) -> np.ndarray:
        return np.bincount(self.image_index[self.counted], minlength=len(self.images))

    @cached_property
    def under_10_px(self) -> np.ndarray:
        pixel_nm = self.each(np.array([image.coarser_nm for image in self.images], float))
        return self.values[:, FERET_MIN] < RESOLUTION_LIMIT_PX * pixel_nm

    def share_of(self, chosen: np.ndarray) -> float:
        """The chosen particles' share of the total weight."""
        return float(self.weights[chosen].sum() / self.weights.sum()) if self.counted.size else 0.0

    def identities(self, rows: np.ndarray) -> dict[str, list]:
        """The columns that lead back to these particles."""
        images = [self.images[index] for index in self.image_index[rows].tolist()]
        return {
            "image": [image.name for image in images],
            "image_key": [image.handle for image in images],
            "id": self.column("ids")[rows].tolist(),
            "class": [CLASSES[index] for index in self.classes[rows].tolist()],
        }
