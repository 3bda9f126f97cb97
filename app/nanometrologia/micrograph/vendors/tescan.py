"""Tescan: `key=value` lines in SI units, inside a binary tag or in `NAME-tif.hdr`."""

import re
from collections.abc import Iterator

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Fields, Statement, conditions, ini_fields

_TAG = 50431
_FRAME_SHAPES = (1, 4 / 3, 3 / 2, 16 / 9, 2, 4)
_BAR_SHARES = (0.06, 0.17)  # the least and most that a bar's height is of the image's width


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if block := page.raw(_TAG):
        # The text follows a JPEG 2000 thumbnail, in parts that each start after a zero byte.
        yield _statement(ini_fields(re.sub("[\0-\x1f]", "\n", block.decode("latin-1"))), "Tescan metadata", page)
    for name, text in side_texts.items():
        if name.lower().endswith(".hdr") and "pixelsizex" in text.lower():
            yield _statement(ini_fields(text), f"Tescan side file {name}", page)


def _statement(fields: Fields, source: str, page: Page) -> Statement:
    x_m, magnification = fields.number("PixelSizeX"), fields.number("Magnification")
    rows = page.height - (fields.number("ImageStripSize") or 0)
    fits_width = _BAR_SHARES[0] < (page.height - rows) / page.width < _BAR_SHARES[1]
    if fits_width and _is_frame(page.width, page.height) and not _is_frame(page.width, rows):
        rows = page.height  # the bar has been cut off
    # No field gives the width. Newer files give the width of the screen that the magnification refers to.
    width = x_m and magnification and fields.number("MagnificationReference", times=1 / (magnification * x_m))
    if width and abs(width / page.width - 1) < 0.002:
        width = page.width
    is_whole = width or _is_frame(page.width, rows)
    return Statement(
        source,
        fields.number("PixelSizeX", times=1e9),
        fields.number("PixelSizeY", times=1e9),
        width=width,
        sample_rows=rows if is_whole else None,
        doubt=None if is_whole else f"It has not the shape that the {source} implies, so it was resized or cropped.",
        instrument=conditions(
            instrument="Tescan " + fields.text("Device").removeprefix("TESCAN"),
            detector=fields.text("Detector", "Detector0"),
            voltage_kv=fields.number("HV", times=1e-3),
            working_distance_mm=fields.number("WD", times=1e3),
            magnification=magnification,
            date=f"{fields.text('Date')} {fields.text('Time')}",
        ),
    )


def _is_frame(width: int, rows: float) -> bool:
    return any(abs(width / shape - rows) < 1 for shape in _FRAME_SHAPES)
