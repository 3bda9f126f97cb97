"""TVIPS EM-Menu: a binary block, which tifffile decodes."""

from collections.abc import Iterator

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, conditions, mapping, positive

_TAG = 37706


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if fields := mapping(page.value(_TAG)):
        yield Statement(
            "TVIPS metadata",
            positive(fields.get("PixelSizeX")),  # nm on the sample; PhysicalPixelSizeX is the camera's pixel
            positive(fields.get("PixelSizeY")),
            width=positive(fields.get("ImageSizeX")),
            instrument=conditions(
                instrument=fields.get("TemType"),
                detector=f"TVIPS {fields.get('CameraType', '')}",
                voltage_kv=positive(fields.get("TemHighTension"), 1e-3),
                magnification=positive(fields.get("TemMagnification")),
            ),
        )
