"""The uncertainty of a single particle's measurands."""

from functools import partial

import numpy as np

from nanometrologia.metrology.budget import blur_u
from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.images import SampleImage
from nanometrologia.metrology.measurands import LENGTH_POWERS, RANGES, UNITS, Measurand, edge_sensitivities
from nanometrologia.metrology.method import Method, Pack, Validation
from nanometrologia.metrology.summary import TERMS, UNKNOWN, ParticleDensity, Term
from nanometrologia.particles import BLUR_WIDTHS_PX, MEASURANDS
from nanometrologia.propagation import propagate_curves

_BLUR_SHARES = (np.arange(16) + 0.5) / 16
_DENSITY_POINTS = 121
_NARROWEST = 1e-4


def relative_budgets(census: Census, index: int, validation: Validation) -> dict[Term, np.ndarray]:
    """Each evaluated term of every particle's relative uncertainty in one measurand. Only true given evidence.

    The learned error is that of one UNet against the truth, so it holds the disagreement between the UNets already.
    """
    method, power = census.method, LENGTH_POWERS[index]
    unets = census.column("unets", index).astype(float)
    ensemble = np.linalg.norm(unets, axis=1)
    own = np.maximum(census.column("error_sd", index).astype(float) ** 2 - ensemble**2, 0)
    validated = np.hypot(validation.segmentation_u_rel, census.measured_whole * validation.whole_outline_u_rel)
    bias = np.maximum(np.abs(census.column("error_mean", index), dtype=float), power * validated)
    budgets: dict[Term, np.ndarray] = {"segmentation": np.sqrt(own + bias**2)}
    if unets.shape[1] > 1:
        budgets["ensemble"] = ensemble
    if method.blur_px:
        budgets["blur"] = blur_u(census.column("blur", index), method.blur_px)
    if method.calibration_u_rel:
        budgets["calibration"] = np.full(len(own), power * method.calibration_u_rel)
    if method.edge_position_u_nm:
        budgets["edge_position"] = np.abs(edge_sensitivities(census.values)[:, index]) * method.edge_position_u_nm
    return budgets


def particle_uncertainties(census: Census, index: int, validation: Validation) -> np.ndarray:
    """Standard uncertainties in the measurand's unit, and NaN where the uncertainty pass has not been."""
    relative = np.sqrt(sum(u**2 for u in relative_budgets(census, index, validation).values()))
    return np.where(census.has_evidence, relative * census.values[:, index], np.nan)


def particle_density(
    image: SampleImage, particle_id: int, measurand: Measurand, method: Method, pack: Pack
) -> ParticleDensity:
    """WGMprop's distribution for the blur, moved by the learned mean error and widened by the other terms."""
    census, index = Census([image], method), MEASURANDS.index(measurand)
    (table,) = census.tables
    if particle_id not in table.ids:
        raise KeyError(particle_id)
    row = int(np.searchsorted(table.ids, particle_id))
    value = float(census.values[row, index])
    estimate = partial(ParticleDensity, value=value, measurand=measurand, unit=UNITS[measurand])
    if not table.has_evidence[row]:
        return estimate(u=None, interval_95=None, budget=UNKNOWN.budget, x=[], density=[])

    relative = {term: float(u[row]) for term, u in relative_budgets(census, index, pack.validation).items()}
    variance, mean = sum(u**2 for u in relative.values()), float(table.error_mean[row, index])
    centres = -mean - propagate_curves(BLUR_WIDTHS_PX, table.blur[row, index], method.blur_px).quantile(_BLUR_SHARES)
    width = np.sqrt(max(variance - mean**2 - relative.get("blur", 0) ** 2, _NARROWEST**2))
    # The measured value stays in view even when the truth is expected far from it.
    span = np.exp([min(centres.min() - 4 * width, 0), max(centres.max() + 4 * width, 0)])
    first, last = np.clip(value * span, *RANGES[measurand])
    x = np.linspace(first, last, _DENSITY_POINTS)
    density = np.exp(-np.minimum(((np.log(x / value)[:, None] - centres) / width) ** 2, 200) / 2).sum(axis=1) / x
    cumulative = np.append(0, np.cumsum(density[1:] + density[:-1]) / 2)
    low, high = np.interp([0.025, 0.975], cumulative / cumulative[-1], x)
    return estimate(
        u=value * np.sqrt(variance),
        interval_95=(low, high),
        budget={term: value * relative[term] if term in relative else None for term in TERMS},
        x=x.tolist(),
        density=(density / (cumulative[-1] * max(x[1] - x[0], 1e-12))).tolist(),
    )
