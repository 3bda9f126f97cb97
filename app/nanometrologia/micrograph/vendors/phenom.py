"""Phenom: XML in which each quantity names its unit. Its JPEGs hold the same document as its TIFFs."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from nanometrologia.micrograph.lengths import unit_nm
from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, conditions, positive, xml_root

_TAG = 34683


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    block = page.raw(_TAG) or page.embedded(b"<FeiImage", b"</FeiImage>")
    if b"<FeiImage" not in block:
        return
    root = xml_root(block)
    text = root.findtext
    bar_rows = positive(text("databarHeight"))
    width, rows = positive(text("cropHint/right")), positive(text("cropHint/bottom"))
    yield Statement(
        "Phenom metadata",
        _length_nm(root.find("pixelWidth")),
        _length_nm(root.find("pixelHeight")),
        width=width,
        sample_rows=rows or (bar_rows and page.height - bar_rows),
        instrument=conditions(
            instrument=text("instrument/type") or "Phenom",
            detector=text("acquisition/scan/detector"),
            voltage_kv=positive(text("acquisition/scan/highVoltage[@unit='kV']", "").lstrip("-")),
            working_distance_mm=positive(_length_nm(root.find("workingDistance")), 1e-6),
            date=text("time"),
        ),
    )


def _length_nm(element: Element | None) -> float | None:
    return None if element is None else positive(element.text, unit_nm(element.get("unit", "")))
