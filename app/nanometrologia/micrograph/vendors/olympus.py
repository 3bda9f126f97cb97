"""Olympus Soft Imaging Solutions: a binary block, which tifffile decodes, with the pixel size in metres."""

from collections.abc import Iterator

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, conditions, mapping, positive

_TAG = 33560
_MODEL_TAG = 272


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if fields := mapping(page.value(_TAG)):
        yield Statement(
            "Olympus SIS metadata",
            positive(fields.get("pixelsizex"), 1e9),
            positive(fields.get("pixelsizey"), 1e9),
            instrument=conditions(
                instrument="Olympus SIS",
                detector=fields.get("cameraname") or page.raw(_MODEL_TAG).decode("latin-1"),
                magnification=positive(fields.get("magnification")),
                date=fields.get("datetime"),
            ),
        )
