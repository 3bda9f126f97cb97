"""A new model pack from a laboratory's own outlines. Nothing imports torch until `finetune` is called."""

from nanometrologia.training.tuning.forms import DEFAULT_ENSEMBLE, Ensemble
from nanometrologia.training.tuning.report import FinetuneReport
from nanometrologia.training.tuning.run import DEFAULT_MINUTES, finetune
from nanometrologia.training.tuning.selection import CannotFinetune, check_images

__all__ = [
    "DEFAULT_ENSEMBLE",
    "DEFAULT_MINUTES",
    "CannotFinetune",
    "Ensemble",
    "FinetuneReport",
    "check_images",
    "finetune",
]
