"""From particles to a result: measurands, counting, the distribution, its uncertainty budget and the verdicts."""

from nanometrologia.metrology.comparison import compare
from nanometrologia.metrology.counting import RULE_LABELS, STATUS_LABELS, Status
from nanometrologia.metrology.images import UNLIKENESS_LABELS, SampleImage
from nanometrologia.metrology.listing import PARTICLE_COLUMNS
from nanometrologia.metrology.measurands import LABELS, UNITS, Measurand, measure_outlines
from nanometrologia.metrology.messages import MESSAGES, Message, Sentences
from nanometrologia.metrology.method import Limit, Method, PackInfo, Statistic, Validation, Weighting
from nanometrologia.metrology.particle_errors import particle_density
from nanometrologia.metrology.result import Result, evaluate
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
from nanometrologia.metrology.table import (
    ParticleTable,
    chances_fully_imaged,
    classes_of,
    measure_particles,
    whole_outline,
)

__all__ = [
    "CHART_NAMES",
    "LABELS",
    "MESSAGES",
    "PARTICLE_COLUMNS",
    "RULE_LABELS",
    "STATUS_LABELS",
    "TERMS",
    "UNITS",
    "UNLIKENESS_LABELS",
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
    "ParticleTable",
    "Result",
    "Review",
    "SampleImage",
    "Sentences",
    "Statistic",
    "Status",
    "Summary",
    "Validation",
    "Verdict",
    "Weighting",
    "chances_fully_imaged",
    "classes_of",
    "compare",
    "evaluate",
    "measure_outlines",
    "measure_particles",
    "particle_density",
    "round_to_uncertainty",
    "whole_outline",
]
