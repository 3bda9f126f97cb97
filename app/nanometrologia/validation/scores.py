"""What validation.json holds. Shares run from 0 to 1, and a figure that the data cannot give is None."""

from pydantic import BaseModel

from nanometrologia.metrology import Measurand, Method, PackInfo


class Headline(BaseModel):
    recall_usable: float | None
    precision: float | None
    ap50: float | None
    map: float | None
    dice: float | None
    ecd_bias_pct: float | None
    ecd_median_abs_pct: float | None
    ecd_coverage_95: float | None
    class_accuracy: float | None
    """Of "fully imaged or not"."""
    feret_min_d10_error_pct: float | None
    feret_min_d50_error_pct: float | None
    feret_min_d90_error_pct: float | None


class Found(BaseModel):
    """A group of reference particles, and how well they were outlined."""

    reference: int
    found: int
    recall: float | None
    dice: float | None
    dice_sd: float | None


class SizeClass(Found):
    ecd_from_px: float
    ecd_below_px: float | None
    ecd_bias_pct: float | None


class AveragePrecision(BaseModel):
    map: float
    ap50: float
    ap75: float
    ap90: float


class Residuals(BaseModel):
    """Of 100 (ours / reference - 1), over the usable particles that were found."""

    bias_pct: float
    sd_pct: float
    median_abs_pct: float
    within_7_pct: float
    coverage_95: float | None
    """The share of the counted weight that lies within 1.96 u of the reference."""


class Percentile(BaseModel):
    reference: float
    ours: float
    error_pct: float


class Distributions(BaseModel):
    unit: str
    """"nm" when every image has a scale, and "px" otherwise."""
    reference_count: int
    our_count: int
    percentiles: dict[Measurand, dict[str, Percentile]]


class Sure(BaseModel):
    """The outlines whose class is at least this probable."""

    least_confidence: float
    outlines: int
    accuracy: float | None


class Classification(BaseModel):
    classes: list[str]
    confusion: list[list[int]]
    """[reference class][our class]. The reference class of an outline that matches no particle is `discard`."""
    accuracy: float
    calibration_error: float
    by_confidence: dict[str, list[Sure]]
    """For each reference class, and for "all"."""


class ImageScores(BaseModel):
    name: str
    checksum: str
    usable: Found
    false_outlines: int
    outside_area: int
    """Reference outlines that were left out, as their centre lies outside the analysed area."""


class Scores(BaseModel):
    version: str
    model: PackInfo
    method: Method
    full_uncertainty: bool
    headline: Headline
    by_class: dict[str, Found]
    """For each class of the reference, then "usable" and "all"."""
    by_size: list[SizeClass]
    average_precision: dict[str, AveragePrecision]
    """Of "outlines" and of their "boxes"."""
    residuals: dict[Measurand, Residuals]
    distributions: Distributions | None
    classification: Classification | None
    images: list[ImageScores]
