"""The uncertainty budget of a statistic.

Every error is summed over the particles that share it before it is squared. So one that all particles share never
shrinks, one that an image shares shrinks with more images, and a particle's own shrinks with more particles.
"""

from dataclasses import dataclass
from math import hypot

import numpy as np

from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.distribution import Z_95, Distribution, has_statistics
from nanometrologia.metrology.measurands import LENGTH_POWERS, RANGES, Measurand, edge_sensitivities
from nanometrologia.metrology.method import Method, Statistic, Validation
from nanometrologia.metrology.sampling import Fields, share_variance
from nanometrologia.metrology.statistics import linearise
from nanometrologia.metrology.summary import TERMS, Estimate, Term
from nanometrologia.particles import BLUR_WIDTHS_PX, MEASURANDS
from nanometrologia.propagation import propagate_curves

LEAST_SEEN_SHARE = 0.8
"""Of the weight. Once the uncertainty pass has seen this much, those particles stand in for the rest."""

_MOST_BROADENING = 0.75  # of the variance; a true spread of zero then lies 2 u away


def is_seen(census: Census) -> bool:
    return census.share_of(~census.has_evidence) <= 1 - LEAST_SEEN_SHARE


def blur_u(curves: np.ndarray, blur_px: float) -> np.ndarray:
    """The root mean square of each curve (..., blur widths) under the method's blur, by WGMprop."""
    propagated = propagate_curves(BLUR_WIDTHS_PX, curves, blur_px)
    return np.hypot(propagated.mean, propagated.sd)


@dataclass(frozen=True)
class Evaluation:
    estimate: Estimate
    lasting_u: float
    """What would remain with endless images."""
    reviewable_u: float
    """What would go if a person decided every particle's class."""


class Budget:
    """For the statistics of one measurand. The census must have enough particles to have statistics."""

    def __init__(self, census: Census, measurand: Measurand, validation: Validation) -> None:
        self._census, self._measurand, self._validation = census, measurand, validation
        self._index, rows = MEASURANDS.index(measurand), census.counted
        self.distribution = Distribution(census.values[rows, self._index], census.weights[rows])
        self._fields = Fields(self.distribution.weights, census.image_index[rows], census.centres_px[rows])
        self._weight_per_probability = census.edge_weights[rows] / census.weights.sum()
        self._classifiers = census.classifiers
        self._rivals = [
            Distribution(census.values[weights > 0, self._index], weights[weights > 0])
            for weights in census.rival_weights
            if has_statistics(weights)
        ]
        self._blur_fully_imaged = census.column("blur_fully_imaged")[rows]
        self._first_of_each_image = np.flatnonzero(np.diff(census.image_index[rows], prepend=-1))
        self._seen = is_seen(census)
        if self._seen:
            self._unets, self._blur, self._error_mean, self._error_sd = (
                self._borrowed(census.column(name, self._index)) for name in ("unets", "blur", "error_mean", "error_sd")
            )

    def _borrowed(self, evidence: np.ndarray) -> np.ndarray:
        """Of the counted particles, with the others' average for those that have none."""
        evidence, seen = evidence[self._census.counted], self._census.has_evidence[self._census.counted]
        if not seen.all():
            evidence[~seen] = np.average(evidence[seen], axis=0, weights=self.distribution.weights[seen])
        return evidence

    def evaluate(self, statistic: Statistic, method: Method) -> Evaluation:
        """`method` gives the blur and the laboratory's terms. The census has done the counting."""
        linear = linearise(self.distribution, statistic)
        value, to_weights, to_sizes = linear.value, linear.to_weights, linear.to_sizes
        scatter = self._fields.scatter(to_weights.of_particles, linear.least_variance)
        of_sizes = self._shared_by_sizes(to_sizes.of_particles, method)
        size_u = hypot(*of_sizes.values())
        per_weight, per_size = to_weights.slope(float(scatter.u)), to_sizes.slope(size_u)
        per_probability = per_weight * to_weights.of_particles * self._weight_per_probability
        per_log_size = per_size * to_sizes.of_particles

        sampling = per_weight * float(scatter.u)
        p_countable = self._census.p_countable[self._census.counted]
        classes = float(np.sqrt((per_probability**2 * share_variance(p_countable)).sum()))
        rule = hypot(*(value - linearise(rival, statistic).value for rival in self._rivals))
        classifiers = outlines = blur = blur_of_sizes = 0.0
        if self._seen:
            classifiers = _length(per_probability @ self._classifiers)
            # The scatter that gave the sampling term holds each outline's own error already, so that is moved out.
            outlines = min(_length(per_log_size * self._error_sd), sampling / np.sqrt(2))
            blur, blur_of_sizes = self._blur_u(per_probability, per_log_size, method.blur_px)

        budget: dict[Term, float] = {term: per_size * u for term, u in of_sizes.items()}
        lasting_u = hypot(*budget.values(), classifiers, rule)
        budget["sampling"] = float(np.sqrt(sampling**2 - outlines**2))
        budget["selection"] = hypot(budget["selection"], classes, rule)
        if self._seen:
            budget["segmentation"] = hypot(budget["segmentation"], outlines)
            if max(self._unets.shape[1], self._classifiers.shape[1]) > 1:
                budget["ensemble"] = hypot(budget["ensemble"], classifiers)
            else:
                del budget["ensemble"]
            if method.blur_px:
                budget["blur"] = blur

        by_sampling = np.array(to_weights.ends(float(scatter.half_width))) - value
        by_sizes = np.array(to_sizes.ends(Z_95 * size_u)) - value
        sides = np.sqrt(by_sampling**2 + by_sizes**2 + (Z_95 * hypot(classes, rule, classifiers, blur)) ** 2)
        possible = {"sd": (0.0, np.inf), "fraction_below_100nm": (0.0, 1.0)}.get(statistic, RANGES[self._measurand])
        low, high = np.clip(value + sides * (-1, 1), *possible)
        estimate = Estimate(
            value=value,
            u=hypot(*budget.values()),
            interval_95=(min(low, value), max(high, value)),
            budget={term: budget.get(term) for term in TERMS},
        )
        blur_of_classes = float(np.sqrt(max(blur**2 - blur_of_sizes**2, 0)))
        return Evaluation(estimate, lasting_u, hypot(classes, classifiers, blur_of_classes))

    def _shared_by_sizes(self, sensitivities: np.ndarray, method: Method) -> dict[Term, float]:
        """The errors that move all the sizes together, on the scale of `sensitivities`. Unknown ones are absent."""
        power = int(LENGTH_POWERS[self._index])
        per_length = power * abs(float(sensitivities.sum()))
        shared: dict[Term, float] = {"selection": per_length * self._validation.selection_u_rel}
        if self._seen:
            shared["ensemble"] = _length(sensitivities @ self._unets)
            # The learned mean error and the bias found in validation are two estimates of one thing.
            of_wholes = power * float(sensitivities @ self._census.measured_whole[self._census.counted])
            validated = hypot(
                per_length * self._validation.segmentation_u_rel, of_wholes * self._validation.whole_outline_u_rel
            )
            bias = max(abs(float(sensitivities @ self._error_mean)), validated)
            shared["segmentation"] = hypot(bias, sensitivities @ self._broadening())
        if method.calibration_u_rel:
            shared["calibration"] = per_length * method.calibration_u_rel
        if method.edge_position_u_nm:
            per_nm = edge_sensitivities(self._census.values[self._census.counted])[:, self._index]
            shared["edge_position"] = abs(float(sensitivities @ per_nm)) * method.edge_position_u_nm
        if method.preparation_u_rel and power:
            shared["preparation"] = per_length * method.preparation_u_rel
        return shared

    def _broadening(self) -> np.ndarray:
        """How far independent errors of the outlines have pushed each log size outwards from the centre."""
        distribution = self.distribution
        noise_share = min(distribution.average(self._error_sd**2) / distribution.log_sd**2, _MOST_BROADENING)
        return (distribution.logs - distribution.log_mean) * (1 - np.sqrt(1 - noise_share))

    def _blur_u(self, per_probability: np.ndarray, per_log_size: np.ndarray, blur_px: float) -> tuple[float, float]:
        """Each image has one blur, which moves its particles' sizes and classes together; then the sizes alone."""
        sizes = np.add.reduceat(per_log_size[:, None] * self._blur, self._first_of_each_image)
        classes = np.add.reduceat(per_probability[:, None] * self._blur_fully_imaged, self._first_of_each_image)
        together, alone = blur_u(np.stack([sizes + classes, sizes]), blur_px)
        return _length(together), _length(alone)


def _length(vector: np.ndarray) -> float:
    return float(np.linalg.norm(vector))
