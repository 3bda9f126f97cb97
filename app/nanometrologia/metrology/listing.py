"""The table of particles: the columns of particles.csv."""

import numpy as np

from nanometrologia.metrology.counting import STATUS_LABELS, Census
from nanometrologia.metrology.measurands import LABELS, UNITS
from nanometrologia.metrology.method import Validation
from nanometrologia.metrology.particle_errors import particle_uncertainties
from nanometrologia.particles import CLASSES, MEASURANDS, Measurand

_WHOLE_SIZES: tuple[Measurand, ...] = ("ecd_nm", "feret_min_nm")

PARTICLE_COLUMNS: dict[str, str] = {
    "image": "The image's name.",
    "id": "The particle's number within its image.",
    "class": f"One of {', '.join(CLASSES)}. The first three are fully imaged. Under the default rule "
    "another class can still have a small weight, until a person confirms it.",
    "score": "The detector's confidence, from 0 to 1.",
    "p_fully_imaged": "The probability of being fully imaged; 0 or 1 once a person has decided.",
    "weight": "What the particle counts for in the distribution, edge correction included; 0 when it is left out.",
    **{name: f"{label}, in {UNITS[name]}." if UNITS[name] else f"{label}." for name, label in LABELS.items()},
    **{f"u_{name}": f"Standard uncertainty (k = 1) of {name}; empty before the uncertainty pass." for name in LABELS},
    "status": f"Whether it is counted, or the first reason why not: {', '.join(STATUS_LABELS)}.",
    "under_10_px": "Whether the minimum Feret diameter spans less than 10 pixels.",
    "edited": "Whether a person changed the outline, the class, the material or the score.",
    "x_px": "The centre of its bounding box, in pixels from the image's left edge.",
    "y_px": "The centre of its bounding box, in pixels from the image's top edge.",
    "p_silica": "The probability of being a sphere of a silica matrix; 0 or 1 once a person has decided.",
    **{f"whole_{name}": f"{name} of a partly hidden particle's whole outline, or empty." for name in _WHOLE_SIZES},
    "measured_whole": "Whether the row's sizes, their uncertainties and its centre are those of the whole outline.",
}
MAYBE_UNKNOWN = [name for name in PARTICLE_COLUMNS if name.startswith(("u_", "whole_"))]


def listed_rows(census: Census) -> np.ndarray:
    """The census's rows by image name, then id."""
    names = [(image.name.casefold(), image.name) for image in census.images]
    ranks = np.argsort(sorted(range(len(names)), key=names.__getitem__))
    return census.each(ranks).argsort(kind="stable")


def particle_columns(census: Census, validation: Validation) -> dict[str, np.ndarray]:
    columns = {
        "image": np.array([image.name for image in census.images], object)[census.image_index],
        "id": census.column("ids"),
        "class": np.array(CLASSES, object)[census.classes],
        "score": census.column("scores"),
        "p_fully_imaged": census.p_fully_imaged,
        "weight": census.weights,
        **dict(zip(MEASURANDS, census.values.T, strict=True)),
        **{f"u_{name}": particle_uncertainties(census, index, validation) for index, name in enumerate(MEASURANDS)},
        "status": np.array(list(STATUS_LABELS), object)[census.statuses],
        "under_10_px": census.under_10_px,
        "edited": census.column("edited"),
        "x_px": census.centres_px[:, 0],
        "y_px": census.centres_px[:, 1],
        "p_silica": census.column("p_silica"),
        **{f"whole_{name}": _whole_sizes(census, MEASURANDS.index(name)) for name in _WHOLE_SIZES},
        "measured_whole": census.measured_whole,
    }
    rows = listed_rows(census)
    return {name: columns[name][rows] for name in PARTICLE_COLUMNS}


def _whole_sizes(census: Census, index: int) -> np.ndarray:
    sizes = census.values[:, index] * np.exp(census.column("whole", index))
    return np.where(census.column("has_whole"), sizes, np.nan)
