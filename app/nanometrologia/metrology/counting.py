"""The particles of all the images together: which of them count, for how much, and why the others do not."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

import numpy as np

from nanometrologia.metrology.frame import LARGEST_WEIGHT, frame_weights, region_weights
from nanometrologia.metrology.images import SampleImage
from nanometrologia.metrology.measurands import FERET_MIN, LENGTH_POWERS
from nanometrologia.metrology.method import CountingRule, Method
from nanometrologia.metrology.table import HIDDEN, measure_particles
from nanometrologia.micrograph.model import Scale
from nanometrologia.particles import CLASSES

Status = Literal[
    "counted",
    "image_excluded",
    "unlike_image",
    "repeated_image",
    "outside_area",
    "excluded_region",
    "cut_by_frame",
    "silica",
    "outside_size_range",
    "masked",
    "unusable",
    "discard",
    "not_sure_enough",
]
STATUS_LABELS: dict[Status, str] = {
    "counted": "Counted",
    "image_excluded": "In an excluded image",
    "unlike_image": "In an image unlike the training data",
    "repeated_image": "In a copy of another image",
    "outside_area": "Outside the analysed area",
    "excluded_region": "In an excluded region",
    "cut_by_frame": "Cut by the frame",
    "silica": "Silica",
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
    "whole_outline": "With masked particles, whole",
}
BIASED_RULES: tuple[CountingRule, ...] = ("thesis", "all_visible")
LEAST_PROBABILITY = 0.05
"""Where particles count by their probability, one that is less likely than this does not count at all."""
THESIS_PROBABILITY = 0.95
RESOLUTION_LIMIT_PX = 10

_MOST_WITHOUT_WHOLE = 0.05  # of the weight
_LEAST_SHARED_OUTLINES = 3
_NO_PARTICLES = measure_particles([], Scale(1, 1, ""))


class Census:
    """Arrays with an entry for every detected particle. Images come in the order of their checksums."""

    def __init__(self, images: Iterable[SampleImage], method: Method) -> None:
        self.images = sorted(images, key=lambda image: (image.checksum, image.name))
        self.method = method
        self.counts_masked = method.counting_rule == "whole_outline"
        self.tables = [image.table.completed() if self.counts_masked else image.table for image in self.images]
        self._columns: dict[str, np.ndarray] = {}
        self.detected = np.array([len(table) for table in self.tables], int)
        self.image_index = np.repeat(np.arange(len(self.images)), self.detected)
        self.p_fully_imaged, self.classes = self.column("p_fully_imaged"), self.column("classes")
        self.p_countable = np.minimum(self.p_fully_imaged + self.counts_masked * self.column("p_masked"), 1)
        """The probability of being of a class that the rule is meant to count."""
        self.has_evidence = self.column("has_evidence")
        self.measured_whole = self.column("has_whole") & self.counts_masked
        self.looks_like_silica = self.column("p_silica") > 0.5
        powers = np.array([image.scale.x_nm for image in self.images], float)[:, None] ** LENGTH_POWERS
        self.values = self.column("sizes") * self.each(powers)
        """(particles, measurands), in nm."""

        boxes = self.column("boxes").astype(float)
        frames = self.each(np.array([image.frame for image in self.images], float).reshape(-1, 4))
        self.centres_px = (boxes[:, :2] + boxes[:, 2:]) / 2
        visible = np.concatenate([_NO_PARTICLES.boxes, *(image.table.boxes for image in self.images)], dtype=float)
        seen_at = (visible[:, :2] + visible[:, 2:]) / 2
        clear_of_frame, edge_weights = frame_weights(boxes, frames)
        clear_of_regions = np.ones(len(boxes), bool)
        for image, table, rows in zip(self.images, self.tables, self.slices(), strict=True):
            if len(image.excluded_regions) and len(table):
                clear_of_regions[rows], factors = region_weights(table.rims, image.frame, image.excluded_regions)
                edge_weights[rows] *= factors
        self.edge_weights = np.minimum(edge_weights, LARGEST_WEIGHT)

        excluded = np.array([image.excluded for image in self.images], bool)
        held_out = np.array([image.held_out for image in self.images], bool)
        self.repeated = self._repeated(excluded | held_out)
        """For each image, whether it is a copy of another that counts in its place."""
        self._misplaced = [
            self.each(excluded),
            self.each(held_out),
            self.each(self.repeated),
            ((seen_at < frames[:, :2]) | (seen_at > frames[:, 2:])).any(axis=1),
            ~clear_of_regions,
            ~clear_of_frame,
        ]
        self.in_view = ~np.logical_or.reduce(self._misplaced)
        self.of_material = ~(self.looks_like_silica & method.tio2_only)
        feret_min = self.values[:, FERET_MIN]
        self.in_range = (feret_min >= (method.size_min_nm or 0)) & (feret_min <= (method.size_max_nm or np.inf))
        self.eligible = self.in_view & self.of_material & self.in_range
        """Whether a particle would count if it were fully imaged."""
        self.lacks_whole = np.isin(self.classes, HIDDEN) & ~self.measured_whole & self.counts_masked
        self.worth = self._worth(method.counting_rule)
        """What the rule makes of each particle's class, from 0 to 1."""
        self.weights = self.worth * self.edge_weights * self.eligible
        self.counted = np.flatnonzero(self.weights)

    def under(self, rule: CountingRule) -> "Census":
        method = self.method.model_copy(update={"counting_rule": rule})
        return self if method == self.method else Census(self.images, method)

    def _worth(self, rule: CountingRule) -> np.ndarray:
        if rule == "weighted":
            return _unless_unlikely(self.p_fully_imaged)
        if rule == "whole_outline":
            return _unless_unlikely(self.p_countable) * ~(self.lacks_whole | self.has_class("discard"))
        kept = self.p_fully_imaged >= THESIS_PROBABILITY if rule == "thesis" else ~self.has_class("discard")
        return kept.astype(float)

    def _repeated(self, left_out: np.ndarray) -> np.ndarray:
        """One picture saved in two formats has two checksums but the same outlines. The most reviewed copy counts."""
        count, fingerprints = len(self.images), self.column("fingerprints")
        in_order = np.sort(fingerprints)
        if (in_order[1:] != in_order[:-1]).all():
            return np.zeros(count, bool)
        reviewed = np.bincount(self.image_index, self.column("decided") | self.column("edited"), count)
        rows = np.lexsort((-self.each(reviewed), self.each(left_out)))
        _, first, same = np.unique(fingerprints[rows], return_index=True, return_inverse=True)
        owners = self.image_index[rows]
        shared = np.bincount(owners, owners[first][same] != owners, count)
        return (shared >= _LEAST_SHARED_OUTLINES) & (2 * shared > self.detected) & ~left_out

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
            self._columns[name] = self._joined(name)
        return self._columns[name]

    def _joined(self, name: str, measurand: int | None = None) -> np.ndarray:
        """Where tables differ in their number of members, the missing ones are zero."""
        parts = [getattr(table, name) for table in self.tables or [_NO_PARTICLES]]
        if measurand is not None:
            parts = [part[:, measurand] for part in parts]
        if parts[0].ndim == 2:
            width = max(part.shape[1] for part in parts)
            parts = [p if p.shape[1] == width else np.pad(p, ((0, 0), (0, width - p.shape[1]))) for p in parts]
        return np.concatenate(parts)

    def has_class(self, name: str) -> np.ndarray:
        return self.classes == CLASSES.index(name)

    @cached_property
    def classifiers(self) -> np.ndarray:
        """(counted particles, classifiers): each member's deviation in `p_countable`."""
        deviations = self._joined("classifiers")[self.counted].astype(float)
        return deviations + self._joined("masked_classifiers")[self.counted] if self.counts_masked else deviations

    @cached_property
    def rival_weights(self) -> list[np.ndarray]:
        """Wherever the method decides what is only probable: the weights that the probabilities would give."""
        rivals = []
        if self.method.counting_rule in BIASED_RULES:
            rivals.append(self._worth("weighted") * self.eligible)
        if self.method.tio2_only:
            rivals.append(self.worth * self.in_view * self.in_range * _unless_unlikely(1 - self.column("p_silica")))
        return [worth * self.edge_weights for worth in rivals]

    @cached_property
    def waiting_for_whole(self) -> np.ndarray:
        """The weight that each particle would have, were it not for its missing whole outline."""
        return _unless_unlikely(self.p_countable) * self.edge_weights * (self.eligible & self.lacks_whole)

    @property
    def has_enough_wholes(self) -> bool:
        waiting = self.waiting_for_whole.sum()
        return bool(waiting <= _MOST_WITHOUT_WHOLE * (waiting + self.weights.sum()))

    @cached_property
    def images_blind_to_silica(self) -> int:
        """Of those used. A pack that knows no silica gives every particle 0, and a person gives 0 or 1."""
        p_silica, count = self.column("p_silica"), len(self.images)
        judged = np.bincount(self.image_index, (p_silica > 0) & (p_silica < 1), count)
        unjudged = np.bincount(self.image_index, (p_silica == 0) & ~self.column("edited"), count)
        return int((((judged == 0) | (unjudged > 0)) & (self.counted_by_image > 0)).sum())

    @cached_property
    def statuses(self) -> np.ndarray:
        """Indices into `STATUS_LABELS`."""
        by_class = [self.has_class(name) for name in ("masked", "unusable", "discard")]
        tests = [self.weights > 0, *self._misplaced, ~self.of_material, ~self.in_range, *by_class]
        return np.select(tests, list(range(len(tests))), default=len(tests))

    @cached_property
    def counted_by_image(self) -> np.ndarray:
        return np.bincount(self.image_index[self.counted], minlength=len(self.images))

    @cached_property
    def used_images(self) -> list[SampleImage]:
        """Those with a counted particle."""
        return [self.images[index] for index in np.flatnonzero(self.counted_by_image)]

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


def _unless_unlikely(probabilities: np.ndarray) -> np.ndarray:
    return probabilities * (probabilities >= LEAST_PROBABILITY)
