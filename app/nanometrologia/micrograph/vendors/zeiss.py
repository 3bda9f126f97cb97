"""Zeiss SmartSEM: unnamed numbers, then pairs of lines such as `AP_WD` and `WD = 2.8 mm`."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Fields, Statement, conditions, length_nm, positive

_TAG = 34118
_REFERENCE_WIDTH = 1024  # the header's pixel size is for this width, whatever the width of the stored image
_LEADING_NUMBERS = 10
_KEYS = {  # of some 800
    *("DP_IMAGE_STORE", "AP_IMAGE_PIXEL_SIZE", "DP_SEM", "SV_SERIAL_NUMBER"),
    *("DP_DETECTOR_CHANNEL", "DP_DETECTOR_TYPE", "AP_DATE", "AP_TIME"),
}


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if not (block := page.raw(_TAG)):
        return
    lines = [line.strip() for line in block.decode("latin-1").split("\n")]
    numbers = [positive(line) for line in (lines + [""] * _LEADING_NUMBERS)[:_LEADING_NUMBERS]]
    pixel_m, magnification, volts, distance_m = numbers[3], numbers[4], numbers[6], numbers[9]
    fields = Fields((key, re.split("[=:]", line, maxsplit=1)[-1]) for key, line in pairwise(lines) if key in _KEYS)
    width = fields.first_of_pair("DP_IMAGE_STORE")
    x_nm = positive(pixel_m, 1e9 * _REFERENCE_WIDTH / (width or page.width))
    rounded_nm = length_nm(fields.text("AP_IMAGE_PIXEL_SIZE"))
    doubt = None
    if x_nm and rounded_nm and not math.isclose(x_nm, rounded_nm, rel_tol=0.01):
        doubt = f"Its Zeiss metadata gives both {x_nm:.4g} and {rounded_nm:.4g} nm, so it may have been resized."
    elif width is None and page.width % 512:
        doubt = f"SmartSEM stores no image {page.width} pixels wide, so it was resized or cropped."
    yield Statement(
        "Zeiss SmartSEM metadata",
        x_nm or rounded_nm,
        width=width,
        doubt=doubt,
        instrument=conditions(
            instrument=f"Zeiss {fields.text('DP_SEM', 'SV_SERIAL_NUMBER')}",
            detector=fields.text("DP_DETECTOR_CHANNEL", "DP_DETECTOR_TYPE"),
            voltage_kv=positive(volts, 1e-3),
            working_distance_mm=positive(distance_m, 1e3),
            magnification=magnification,
            date=f"{fields.text('AP_DATE')} {fields.text('AP_TIME')}",
        ),
    )
