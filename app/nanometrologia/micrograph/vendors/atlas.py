"""Zeiss Atlas (Fibics): XML with the step from one pixel to the next as a vector, in µm."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nanometrologia.micrograph.lengths import parse_number
from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, conditions, positive, xml_root

_TAG = 51023


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if not (block := page.raw(_TAG)):
        return
    root = xml_root(block)
    yield Statement(
        "Zeiss Atlas metadata",
        _step_nm(root, "U"),
        _step_nm(root, "V"),
        width=positive(root.findtext("Image/Width")),
        instrument=conditions(
            instrument=f"Zeiss {root.findtext('Image/Machine', '')}",
            detector=root.findtext("Image/Detector"),
            working_distance_mm=positive(root.findtext("Scan/Focus"), 1e3),
            date=root.findtext("Application/Date"),
        ),
    )


def _step_nm(root: Element, axis: str) -> float | None:
    """The vector's length: a rotated scan shares it between x and y."""
    x, y = (parse_number(root.findtext(f"Scan/{axis}{part}", "0")) for part in "xy")
    return None if x is None or y is None else positive(math.hypot(x, y), 1e3)
