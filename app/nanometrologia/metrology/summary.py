"""The shapes of a result. `Summary` is summary.json. Unknown is None, never zero or NaN."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.metrology.measurands import Measurand
from nanometrologia.metrology.messages import Message
from nanometrologia.metrology.method import CountingRule, Method, PackInfo, Weighting
from nanometrologia.particles import ParticleClass, Unlikeness

Term = Literal[
    "sampling", "ensemble", "blur", "segmentation", "selection", "calibration", "edge_position", "preparation"
]
TERMS: tuple[Term, ...] = get_args(Term)
Criterion = Literal["eu_nanomaterial", "efsa_e171", "eu_cosmetics", "user_limit"]
Outcome = Literal["meets", "fails", "inconclusive"]
Difference = Literal["different", "not_different", "too_few"]
AuditOutcome = Literal["pending", "passed", "failed"]
Family = Literal["lognormal", "normal", "weibull"]
ChartName = Literal["classes", "boxes", "histogram", "density", "cumulative", "fits", "budget", "size_shape", "images"]
CHART_NAMES: tuple[ChartName, ...] = get_args(ChartName)
Cell = bool | int | float | str | None


class _Shape(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Estimate(_Shape):
    """A value with its uncertainty. With too few particles everything is null."""

    value: float | None
    u: float | None = Field(description="Combined standard uncertainty, in the value's unit.")
    interval_95: tuple[float, float] | None
    budget: dict[Term, float | None] = Field(description="Each term's standard uncertainty; null if not evaluated.")

    @property
    def shares(self) -> dict[Term, float | None]:
        """Each term's share of the variance."""
        return {term: None if u is None or not self.u else (u / self.u) ** 2 for term, u in self.budget.items()}

    @property
    def k(self) -> float | None:
        """The coverage factor: the longer side of the interval over u."""
        if self.value is None or self.interval_95 is None or not self.u:
            return None
        return max(abs(end - self.value) for end in self.interval_95) / self.u


UNKNOWN = Estimate(value=None, u=None, interval_95=None, budget=dict.fromkeys(TERMS))


class MeasurandStatistics(_Shape):
    d10: Estimate
    d50: Estimate
    d90: Estimate
    mean: Estimate
    sd: Estimate


class Statistics(_Shape):
    """By number."""

    ecd_nm: MeasurandStatistics
    feret_min_nm: MeasurandStatistics
    feret_max_nm: MeasurandStatistics
    area_nm2: MeasurandStatistics
    perimeter_nm: MeasurandStatistics
    inscribed_circle_nm: MeasurandStatistics
    aspect_ratio: MeasurandStatistics
    circularity: MeasurandStatistics
    solidity: MeasurandStatistics
    fraction_below_100nm: Estimate = Field(description="Share with a minimum Feret at or below 100 nm, from 0 to 1.")


class Verdict(_Shape):
    criterion: Criterion
    outcome: Outcome
    title: Message
    rule: Message
    conclusion: Message
    reasons: list[Message] = Field(description="Why the outcome is inconclusive.")


class Headline(_Shape):
    status: Literal["ok", "too_few"]
    detected: int
    counted: int
    median: Estimate = Field(description="Of the minimum Feret diameter, in nm.")
    k: float | None = Field(description="The coverage factor of the median's interval.")
    fraction_below_100nm: Estimate
    uncertainty_complete: bool = Field(description="False until the uncertainty pass has seen the particles.")
    verdict: Verdict


class Counts(_Shape):
    """The tally: `detected` is the sum of `excluded` plus `counted`."""

    images: int
    images_excluded: int
    images_held_out: int = Field(description="Unlike the training data, and neither accepted nor excluded.")
    detected: int
    excluded: dict[str, int] = Field(description="Particles of weight 0, under the first reason that applies.")
    counted: int = Field(description="Particles with a weight above 0.")
    counted_equivalent: float = Field(description="The sum of their weights before the edge correction.")
    effective: float = Field(description="The number of equally weighted particles that would be as precise.")
    under_10_px: int = Field(description="Counted particles with a minimum Feret diameter under 10 px.")
    silica: int = Field(description="Uncut particles that look like silica, whether the method counts them or not.")
    edited: int
    by_class: dict[ParticleClass, int] = Field(description="Of all detected particles.")


class RuleResult(_Shape):
    """The minimum Feret diameter, in nm, under one counting rule. Null with too few particles or whole outlines."""

    rule: CountingRule
    label: str
    chosen: bool
    counted: int
    d10: float | None = None
    d50: float | None = None
    d90: float | None = None
    fraction_below_100nm: float | None = None


class Fit(_Shape):
    family: Family
    parameters: dict[str, float]
    ks_distance: float = Field(description="The largest gap between the fitted and the measured cumulative curve.")
    anderson_darling: float
    acceptable: bool = Field(description="Whether the Anderson-Darling test keeps the family at the 5 % level.")
    best: bool


class Precision(_Shape):
    """Half-widths of the 95 % interval on the median minimum Feret diameter, over the median."""

    wanted_rel: float
    reached_rel: float
    floor_rel: float = Field(description="What would remain with endless images.")
    more_particles: int | None = Field(description="Null when no number of particles is enough.")
    more_images: int | None
    message: Message


class ImageRecord(_Shape):
    name: str
    checksum: str
    pixel_size_x_nm: float
    pixel_size_y_nm: float
    pixel_size_source: str
    area: tuple[int, int, int, int] = Field(description="Left, top, right and bottom of the analysed area, in pixels.")
    excluded: bool
    excluded_regions: int
    unlike: Unlikeness | None = Field(description="Why it is unlike the images that the model learned from.")
    accepted: bool = Field(description="Whether a person let it count all the same.")
    held_out: bool = Field(description="Whether it stays out of the result until a person accepts it.")
    model: str = Field(description="The name of the pack that analysed it.")
    model_checksum: str
    detected: int
    counted: int


class Provenance(_Shape):
    version: str
    model: PackInfo = Field(description="Several packs are joined by ' + ', and each term is their largest.")
    models: list[PackInfo] = Field(description="Each pack that analysed an image.")
    method: Method
    images: list[ImageRecord]


class Summary(_Shape):
    status: Literal["ok", "too_few"]
    headline: Headline
    statistics: Statistics
    counts: Counts
    counting_rules: list[RuleResult]
    fits: list[Fit] = Field(description="To the minimum Feret diameter, by number.")
    precision: Precision | None
    verdicts: list[Verdict]
    caveats: list[Message]
    provenance: Provenance


class Chart(_Shape):
    """The numbers behind one chart, as columns of equal length."""

    name: ChartName
    title: str
    measurand: Measurand
    unit: str
    weighting: Weighting
    columns: dict[str, list[Cell]]

    def rows(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True)]


class ParticleDensity(Estimate):
    """What one particle's true measurand may be. Before the uncertainty pass only the value is known."""

    measurand: Measurand
    unit: str
    x: list[float]
    density: list[float]


class ReviewItem(_Shape):
    image: str
    image_key: int | str
    id: int
    particle_class: ParticleClass
    p_fully_imaged: float
    feret_min_nm: float
    priority: float = Field(description="How far a decision is expected to move the distribution, in particles.")
    reason: Literal["class", "outline", "audit"]
    done: bool


class Audit(_Shape):
    items: list[ReviewItem]
    checked: int
    disagreed: int = Field(description="Checked particles that a person moved into or out of the fully imaged.")
    expected: float = Field(description="How many the model's own probabilities predict.")
    outcome: AuditOutcome
    message: Message


class Review(_Shape):
    queue: list[ReviewItem]
    reviewed: int
    remaining: int
    enough: bool = Field(description="True once the doubtful classes that are left hardly widen the interval.")
    decisions_left: int
    reviewable_u_nm: float | None = Field(description="The part of the median's uncertainty that review can remove.")
    u_nm: float | None
    message: Message
    audit: Audit


class Comparison(_Shape):
    measurand: Measurand
    unit: str
    first: Estimate
    second: Estimate
    difference: Estimate = Field(description="The second median minus the first.")
    shared_calibration: bool
    outcome: Difference
    message: Message
