"""What a fine-tuning did, and how its pack compares with the one that it started from."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel, computed_field

from nanometrologia.training.tuning.forms import Ensemble
from nanometrologia.validation import Headline, Scores

ENOUGH_TO_JUDGE_BY = 300


class Row(BaseModel):
    label: str
    before: str
    after: str
    better: bool | None
    """None when there is no difference as shown, or no figure."""


class _Figure(NamedTuple):
    field: str
    label: str
    form: str
    best: float


_MAP = _Figure("map", "Mean average precision", "{:.3f}", 1)
_CLASSES = _Figure("class_accuracy", "Fully imaged or not, accuracy", "{:.3f}", 1)
_FIGURES = (
    _Figure("recall_usable", "Recall of usable particles", "{:.3f}", 1),
    _Figure("precision", "Precision", "{:.3f}", 1),
    _MAP,
    _Figure("dice", "Dice", "{:.3f}", 1),
    _Figure("ecd_bias_pct", "Diameter, mean error", "{:+z.1f} %", 0),
    _Figure("ecd_median_abs_pct", "Diameter, median absolute error", "{:.1f} %", 0),
    _CLASSES,
    _Figure("feret_min_d50_error_pct", "Median minimum Feret, error", "{:+z.1f} %", 0),
    _Figure("ecd_coverage_95", "Coverage of the 95 % intervals", "{:.3f}", 0.95),
)


class FinetuneReport(BaseModel):
    name: str
    base_name: str
    base_checksum: str
    trained_on: list[str]
    held_out: list[str]
    left_out: list[str]
    """Images that there was no time to prepare."""
    before: Scores
    after: Scores
    simulated_before: Headline
    simulated_after: Headline
    """On simulated scenes of other powders, which show what was forgotten."""
    ensemble: Ensemble
    steps: dict[str, int]
    """For each network's file. 0 means that there was no time for it, and that it is the base pack's."""
    minutes: float
    """The time taken."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rows(self) -> list[Row]:
        """The table to show."""
        simulated = (figure._replace(label=f"{figure.label}, on simulated powders") for figure in (_MAP, _CLASSES))
        return [
            *(_row(figure, self.before.headline, self.after.headline) for figure in _FIGURES),
            *(_row(figure, self.simulated_before, self.simulated_after) for figure in simulated),
        ]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        """What to bear in mind when reading the table."""
        return list(self._notes())

    def _notes(self) -> Iterator[str]:
        before, after = self.before.headline, self.after.headline
        if before.ecd_median_abs_pct is not None and before.ecd_median_abs_pct < 0.5:
            yield (
                f"Most held-out outlines are {self.base_name}'s own, which it matches exactly. That favours it in "
                "Dice, mean average precision and the errors of size. Go by recall and precision."
            )
        elif (after.map or 0) <= (before.map or 0):
            yield "The held-out images show no gain in mean average precision. Add images before you choose this pack."
        if (count := self.before.by_class["usable"].reference) < ENOUGH_TO_JUDGE_BY:
            yield f"The scores rest on {count} particles, so small differences may be chance."
        old, new = (scores.model.validation.segmentation_u_rel for scores in (self.before, self.after))
        if new > old:
            yield (
                f"The uncertainty that all outlines share was raised from {100 * old:.1f} % to {100 * new:.1f} %, "
                "to fit the errors on the held-out images. The coverage after is therefore no independent test."
            )
        if untrained := sum(not steps for steps in self.steps.values()):
            yield f"Time ran out for {untrained} of the {len(self.steps)} networks, which are unchanged."
        if self.left_out:
            yield f"Time ran out for {len(self.left_out)} of the images, which went unused."


def _row(figure: _Figure, before: Headline, after: Headline) -> Row:
    old, new = getattr(before, figure.field), getattr(after, figure.field)
    shown = ["not evaluated" if value is None else figure.form.format(value) for value in (old, new)]
    differs = old is not None and new is not None and shown[0].lstrip("+-") != shown[1].lstrip("+-")
    better = abs(new - figure.best) < abs(old - figure.best) if differs else None
    return Row(label=figure.label, before=shown[0], after=shown[1], better=better)
