"""Philips XL: an INI text with the magnification and the size of the screen or film that it refers to."""

from collections.abc import Iterator

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Statement, conditions, ini_fields, positive

_TAG = 34680  # later FEI instruments keep other things in it
_FRAME_WIDTH, _FRAME_ROWS = 712, 484  # a video frame, whose pixels are taller than wide
_BAR_ROW = 423


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    if b"[DatabarData]" not in (block := page.raw(_TAG)):
        return
    fields = ini_fields(block.decode("latin-1").rstrip("\0"), sections=True)
    magnification = fields.number("Vector.Magnification")
    field_height_nm = magnification and fields.number("ImageDevice.SizeY", times=1e6 / magnification)
    ratio = fields.number("ImageDevice.RatioXY")
    # The metadata gives the field and no pixel count, so only the image's shape can show a crop.
    rows = page.width // _FRAME_WIDTH * _FRAME_ROWS if page.width % _FRAME_WIDTH == 0 else page.height
    if ratio and abs(page.width / page.height - ratio) < 0.01:  # stored or resampled with square pixels
        rows = page.height
    is_whole = 1.32 < page.width / rows < 1.48
    yield Statement(
        "Philips XL metadata",
        ratio and positive(field_height_nm, ratio / page.width),
        positive(field_height_nm, 1 / rows),
        usual_bar_row=round(rows * _BAR_ROW / _FRAME_ROWS),
        doubt=None if is_whole else "It has not the shape of a Philips XL frame, so it was cropped or turned.",
        instrument=conditions(
            instrument="Philips XL",
            voltage_kv=fields.number("DatabarData.flAccV", times=1e-3),
            working_distance_mm=fields.number("DatabarData.flWD"),
            magnification=magnification,
        ),
    )
