"""ImageJ and Fiji: the resolution tags, which are a scale only when the description names a unit of length."""

import re
from collections.abc import Iterator

from nanometrologia.micrograph.lengths import unit_nm
from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, ini_fields, positive, print_resolution_doubt

_DESCRIPTION_TAG = 270
_X_RESOLUTION_TAG, _Y_RESOLUTION_TAG, _RESOLUTION_UNIT_TAG = 282, 283, 296
_INCH, _CENTIMETRE = 2, 3


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    description = page.value(_DESCRIPTION_TAG)
    if not (isinstance(description, str) and description.startswith("ImageJ=")):
        return
    # Java escapes what is not ASCII: µm is written \\u00B5m.
    fields = ini_fields(re.sub(r"\\u([0-9A-Fa-f]{4})", lambda match: chr(int(match[1], 16)), description))
    unit = fields.text("unit")
    if unit_nm(unit) is None:  # none, "pixel" or "inch"
        return
    x_nm = _step_nm(page.value(_X_RESOLUTION_TAG), unit)
    y_nm = _step_nm(page.value(_Y_RESOLUTION_TAG), fields.text("yunit", "unit"))
    doubt = print_resolution_doubt(x_nm)
    if _was_reset(page, unit):
        doubt = "Another program has saved it since ImageJ did, and put a print resolution in place of its calibration."
    yield Statement("ImageJ calibration", x_nm, y_nm, doubt=doubt)


def _was_reset(page: Page, unit: str) -> bool:
    """Photo editors keep ImageJ's description but write dots per inch or centimetre, where ImageJ writes no unit."""
    match page.value(_RESOLUTION_UNIT_TAG):
        case int(tag_unit) if tag_unit == _CENTIMETRE:
            return unit != "cm"
        case int(tag_unit) if tag_unit == _INCH:
            return page.dpi is not None and abs(page.dpi - round(page.dpi)) < 0.02 and page.dpi > 0.5
    return False


def _step_nm(resolution: object, unit: str) -> float | None:
    match resolution:
        case (int(pixels), int(units)) if pixels:
            return positive(units / pixels, unit_nm(unit))
    return None
