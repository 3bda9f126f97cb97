"""Gatan DigitalMicrograph: private tags with a step and a unit for each axis."""

from collections.abc import Iterator

from nanometrologia.micrograph.lengths import unit_nm
from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, positive

_X_TAGS = (65009, 65003)
_Y_TAGS = (65010, 65004)


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    # An uncalibrated image has no unit. A diffraction pattern has 1/nm, which gives no pixel size.
    if all(page.value(code) for code in _X_TAGS):
        yield Statement("DigitalMicrograph metadata", _step_nm(page, *_X_TAGS), _step_nm(page, *_Y_TAGS))


def _step_nm(page: Page, step_tag: int, unit_tag: int) -> float | None:
    return positive(page.value(step_tag), unit_nm(str(page.value(unit_tag))))
