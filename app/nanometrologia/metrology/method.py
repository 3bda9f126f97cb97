"""What the laboratory chooses, and what the model pack brings from its validation."""

from collections.abc import Sequence
from typing import Literal, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from nanometrologia.metrology.measurands import Measurand

CountingRule = Literal["weighted", "thesis", "all_visible", "whole_outline"]
Statistic = Literal["d10", "d50", "d90", "mean", "sd", "fraction_below_100nm"]
Weighting = Literal["number", "volume"]


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Limit(_Settings):
    """The user's own specification for one statistic."""

    measurand: Measurand = Field("feret_min_nm", title="Measurand", description="The quantity that is limited.")
    statistic: Statistic = Field("d50", title="Statistic", description="The statistic that is limited, by number.")
    minimum: float | None = Field(
        None, ge=0, title="At least", description="In the measurand's unit, or from 0 to 1 for the fraction."
    )
    maximum: float | None = Field(
        None, ge=0, title="At most", description="In the measurand's unit, or from 0 to 1 for the fraction."
    )

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        ends = [end for end in (self.minimum, self.maximum) if end is not None]
        if not ends:
            raise ValueError("A limit needs a minimum, a maximum or both.")
        if len(ends) == 2 and ends[0] >= ends[1]:
            raise ValueError("The limit's minimum must be below its maximum.")
        if self.statistic == "fraction_below_100nm":
            if self.measurand != "feret_min_nm":
                raise ValueError("The fraction at or below 100 nm is that of the minimum Feret diameter.")
            if max(ends) > 1:
                raise ValueError("A limit on the fraction runs from 0 to 1: enter 0.5 for 50 %.")
        return self


class Method(_Settings):
    """Everything, besides the particles, on which a result depends."""

    counting_rule: CountingRule = Field(
        default="weighted",
        title="Counting rule",
        description="'weighted' counts each particle by its probability of being fully imaged. 'thesis' keeps those "
        "at least 95 % sure to be, and leans large. 'all_visible' keeps partly hidden ones too, and leans small. "
        "'whole_outline' adds the masked particles, at the size of their whole outline as the model infers it.",
    )
    tio2_only: bool = Field(
        default=False,
        title="Count the TiO2 only",
        description="For TiO2 in a matrix of small silica spheres: leaves out the particles that look like silica. "
        "On any other sample it may drop small round TiO2, and so hide a nanomaterial.",
    )
    blur_px: float = Field(
        default=1.0,
        ge=0,
        le=2,
        title="Blur strength (px)",
        description="Doubt about the focus: the width of the blur is the absolute value of a normal variable with "
        "this standard deviation. 0 leaves the blur term not evaluated.",
    )
    size_min_nm: float | None = Field(
        default=None,
        ge=0,
        title="Smallest size (nm)",
        description="Particles with a smaller minimum Feret diameter are not counted.",
    )
    size_max_nm: float | None = Field(
        default=None,
        gt=0,
        title="Largest size (nm)",
        description="Particles with a larger minimum Feret diameter are not counted.",
    )
    calibration_u_rel: float | None = Field(
        default=None,
        gt=0,
        le=0.25,
        title="Calibration uncertainty",
        description="Relative standard uncertainty (k = 1) of the pixel size, from the certificate: 0.01 for 1 %.",
    )
    calibration_reference: str = Field(
        default="",
        max_length=200,
        title="Calibration reference",
        description="The certificate or reference material. Samples with the same calibration share its error.",
    )
    edge_position_u_nm: float | None = Field(
        default=None,
        gt=0,
        le=1000,
        title="Edge position uncertainty (nm)",
        description="Standard uncertainty of where the true edge lies in the image's edge profile. It acts on "
        "both sides of a diameter.",
    )
    preparation_u_rel: float | None = Field(
        default=None,
        gt=0,
        le=0.5,
        title="Preparation uncertainty",
        description="Relative standard deviation of the median size between replicate stubs: 0.02 for 2 %.",
    )
    limit: Limit | None = Field(default=None, title="Own limit", description="A specification that gets a verdict.")
    wanted_precision_rel: float = Field(
        default=0.1,
        ge=0.001,
        le=0.5,
        title="Wanted precision",
        description="Half-width of the 95 % interval on the median, over the median: 0.05 for ±5 %.",
    )
    minimum_particles: int = Field(
        default=300,
        ge=10,
        le=1_000_000,
        title="Particles needed for a verdict",
        description="With fewer fully imaged particles every verdict is inconclusive.",
    )

    @model_validator(mode="after")
    def _has_a_size_range(self) -> Self:
        if self.size_min_nm is not None and self.size_max_nm is not None and self.size_min_nm >= self.size_max_nm:
            raise ValueError("The smallest size must be below the largest.")
        return self


class Validation(_Settings):
    """Relative standard uncertainties of a length that all particles share, found when the pack was validated."""

    segmentation_u_rel: float = Field(ge=0, le=1, description="From outlines that lie inside or outside the truth.")
    selection_u_rel: float = Field(ge=0, le=1, description="From counting other particles than the true ones.")
    whole_outline_u_rel: float = Field(
        default=0.07, ge=0, le=1, description="From hidden parts that are inferred too large or too small."
    )


class Pack(Protocol):
    """What a result needs to know of a model pack."""

    @property
    def name(self) -> str: ...
    @property
    def checksum(self) -> str: ...
    @property
    def validation(self) -> Validation: ...


class PackInfo(_Settings):
    name: str
    checksum: str
    validation: Validation

    @classmethod
    def joined(cls, packs: Sequence["PackInfo"]) -> "PackInfo":
        """One or more packs as one: all are named, and each term takes its largest value."""
        terms = {term: max(getattr(pack.validation, term) for pack in packs) for term in Validation.model_fields}
        return cls(
            name=" + ".join(pack.name for pack in packs),
            checksum=" + ".join(pack.checksum for pack in packs),
            validation=Validation(**terms),
        )
