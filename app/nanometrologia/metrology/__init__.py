"""From particles to a result: measurands, counting, the distribution, its uncertainty budget and the verdicts."""

from nanometrologia.metrology.measurands import LABELS, UNITS, Measurand, measure_outlines
from nanometrologia.metrology.messages import MESSAGES, Message
from nanometrologia.metrology.method import Limit, Method, PackInfo, Statistic, Validation, Weighting
from nanometrologia.metrology.rounding import round_to_uncertainty
from nanometrologia.metrology.summary import (
    CHART_NAMES,
    TERMS,
    Chart,
    ChartName,
    Comparison,
    Estimate,
    Headline,
    ParticleDensity,
    Review,
    Summary,
    Verdict,
)

__all__ = [
    "CHART_NAMES",
    "LABELS",
    "MESSAGES",
    "TERMS",
    "UNITS",
    "Chart",
    "ChartName",
    "Comparison",
    "Estimate",
    "Headline",
    "Limit",
    "Measurand",
    "Message",
    "Method",
    "PackInfo",
    "ParticleDensity",
    "Review",
    "Statistic",
    "Summary",
    "Validation",
    "Verdict",
    "Weighting",
    "measure_outlines",
    "round_to_uncertainty",
]
