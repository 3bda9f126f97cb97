"""A model pack against reference outlines: annotated folders in, scores and a report out."""

from nanometrologia.validation.classes import calibration_error
from nanometrologia.validation.folders import NotLabelled, read_labelled
from nanometrologia.validation.labelled import LabelledImage
from nanometrologia.validation.scores import Headline, Scores
from nanometrologia.validation.scoring import Scored, predict, score, validate

__all__ = [
    "Headline",
    "LabelledImage",
    "NotLabelled",
    "Scored",
    "Scores",
    "calibration_error",
    "predict",
    "read_labelled",
    "score",
    "validate",
]
