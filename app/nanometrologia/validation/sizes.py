"""Our sizes against the reference's, particle by particle and as distributions. Both are counted by `metrology`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nanometrologia.metrology import Measurand, Method, SampleImage, evaluate, measure_particles
from nanometrologia.metrology.distribution import Z_95, Distribution, has_statistics
from nanometrologia.metrology.method import Pack
from nanometrologia.metrology.statistics import QUANTILES
from nanometrologia.micrograph import Scale
from nanometrologia.particles import CLASSES, Particle
from nanometrologia.validation.detection import found
from nanometrologia.validation.matching import Matching, share
from nanometrologia.validation.scores import Distributions, Percentile, Residuals, SizeClass

SIZES: tuple[Measurand, ...] = ("feret_min_nm", "ecd_nm")
ECD_EDGES_PX = (0, 10, 15, 20, 30, 45, 70, 110, np.inf)

_PIXEL = Scale(1.0, 1.0, "pixels")


class Sizes:
    """Columns of particles.csv for both sides, with the images in turn."""

    def __init__(self, matchings: Sequence[Matching], method: Method, pack: Pack) -> None:
        micrographs = [matching.image.micrograph for matching in matchings]
        scales = [micrograph.scale for micrograph in micrographs if micrograph.scale]
        self.unit = "nm" if len(scales) == len(micrographs) else "px"
        if self.unit == "px":
            scales = [_PIXEL] * len(micrographs)

        def columns(particles: Sequence[Sequence[Particle]], method: Method) -> dict[str, np.ndarray]:
            images = []
            for number, (micrograph, scale, some) in enumerate(zip(micrographs, scales, particles, strict=True)):
                table = measure_particles([replace(one, id=index) for index, one in enumerate(some, 1)], scale)
                images.append(SampleImage(f"{number:09}", micrograph.checksum, micrograph.area, scale, table))
            return evaluate(images, method, pack).particle_columns

        # The scale and the edge's true position are the same for both sides, so their doubt explains no difference.
        shared = {"calibration_u_rel": None, "edge_position_u_nm": None}
        self.ours = columns([matching.particles for matching in matchings], method.model_copy(update=shared))
        in_range = Method(size_min_nm=method.size_min_nm, size_max_nm=method.size_max_nm)
        self.theirs = columns([_as_particles(matching) for matching in matchings], in_range)

        starts = np.cumsum([0, *(len(matching.particles) for matching in matchings)])
        finders = np.concatenate([m.finders + start for m, start in zip(matchings, starts, strict=False)])
        self._dice = np.concatenate([matching.dice for matching in matchings])
        self._usable = np.concatenate([matching.usable for matching in matchings])
        self._paired = self._usable & ~np.isnan(self._dice)
        self._finders = finders[self._paired]
        pixel_sizes = [np.sqrt(scale.x_nm * scale.y_nm) for scale in scales]
        self._ecd_px = self.theirs["ecd_nm"] / np.repeat(pixel_sizes, [len(m.outlines) for m in matchings])

    def pairs(self, measurand: Measurand) -> tuple[np.ndarray, np.ndarray]:
        """The reference's size of each usable particle that was found, and our error in per cent."""
        theirs = self.theirs[measurand][self._paired]
        return theirs, 100 * (self.ours[measurand][self._finders] / theirs - 1)

    def by_size(self) -> list[SizeClass]:
        rows, (_, errors) = [], self.pairs("ecd_nm")
        for low, high in pairwise(ECD_EDGES_PX):
            if (among := self._usable & (low <= self._ecd_px) & (self._ecd_px < high)).any():
                own = errors[among[self._paired]]
                rows.append(
                    SizeClass(
                        **found(self._dice[among]).model_dump(),
                        ecd_from_px=low,
                        ecd_below_px=high if np.isfinite(high) else None,
                        ecd_bias_pct=share(own.sum(), len(own)),
                    )
                )
        return rows

    def residuals(self) -> dict[Measurand, Residuals]:
        return {measurand: self._residuals(measurand) for measurand in SIZES if len(self._finders) > 1}

    def _residuals(self, measurand: Measurand) -> Residuals:
        theirs, errors = self.pairs(measurand)
        ours, u, weights = (self.ours[name][self._finders] for name in (measurand, f"u_{measurand}", "weight"))
        return Residuals(
            bias_pct=errors.mean(),
            sd_pct=errors.std(ddof=1),
            median_abs_pct=np.median(np.abs(errors)),
            within_7_pct=np.mean(np.abs(errors) < 7),
            coverage_95=share(weights[np.abs(ours - theirs) < Z_95 * u].sum(), weights[~np.isnan(u)].sum()),
        )

    def curves(self, measurand: Measurand) -> list[Distribution]:
        """The reference's distribution and ours, or neither if one has too few particles."""
        sides = [(side[measurand], side["weight"]) for side in (self.theirs, self.ours)]
        if not all(has_statistics(weights) for _, weights in sides):
            return []
        return [Distribution(values[weights > 0], weights[weights > 0]) for values, weights in sides]

    def distributions(self) -> Distributions | None:
        if not (counts := [len(curve.values) for curve in self.curves(SIZES[0])]):
            return None
        percentiles: dict[Measurand, dict[str, Percentile]] = {}
        for measurand in SIZES:
            both = (curve.quantiles(list(QUANTILES.values())) for curve in self.curves(measurand))
            percentiles[measurand] = {
                name: Percentile(reference=theirs, ours=ours, error_pct=100 * (ours / theirs - 1))
                for name, theirs, ours in zip(QUANTILES, *both, strict=True)
            }
        return Distributions(unit=self.unit, reference_count=counts[0], our_count=counts[1], percentiles=percentiles)


def _as_particles(matching: Matching) -> list[Particle]:
    """A particle with no class counts as fully imaged."""
    unknown = np.full((1, len(CLASSES)), 1 / len(CLASSES))
    pairs = zip(matching.outlines, matching.classes, strict=True)
    return [Particle(0, outline, 1.0, unknown, assigned_class=name or "complete") for outline, name in pairs]
