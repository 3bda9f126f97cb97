"""JEOL: `$KEY value` lines in `NAME.txt`, or `$KEY=value` items in the EXIF maker note."""

import re
from collections.abc import Iterator

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Fields, Statement, conditions, length_nm, positive

_NOTE_PREFIX = b"UNICODE\0"
_PHOTO_WIDTHS_MM = (120.0, 128.0)  # the prints that JEOL's magnifications refer to
_BAR_SHARE = 64 / 1280  # the bar's height over the image's width


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    block = page.exif("MakerNote")
    note = block.removeprefix(_NOTE_PREFIX).decode("utf-16-le", errors="replace") if isinstance(block, bytes) else ""
    if "$CM_" in note:
        yield _statement(note.rstrip("\0").split("\t"), "JEOL metadata", page)
    for name, text in side_texts.items():
        if "$CM_" in text.upper():
            yield _statement(text.splitlines(), f"JEOL side file {name}", page)


def _statement(items: list[str], source: str, page: Page) -> Statement:
    fields = Fields((match[1], match[2]) for item in items if (match := re.match(r"\s*\$+(\w+)[\s=]*(.*)", item)))
    width = fields.first_of_pair("CM_FULL_SIZE", "CM_IMAGE_SIZE")
    rows = fields.second_of_pair("CM_FULL_SIZE", "CM_IMAGE_SIZE")
    bar_rows = fields.number("SM_PNU_HEIGHT")
    return Statement(
        source,
        _pixel_size_nm(fields, width or page.width, page.dpi),
        width=width,
        sample_rows=rows or (bar_rows and page.height - bar_rows),
        usual_bar_row=round(page.height - page.width * _BAR_SHARE),
        instrument=conditions(
            instrument=f"JEOL {fields.text('CM_INSTRUMENT', 'SM_NICKNAME')}",
            detector=fields.text("CM_DETECTOR_NAME", "FE_DETECTOR_NAME", "CM_SIGNAL", "SM_DETECTOR"),
            voltage_kv=fields.number("CM_ACCEL_VOLT"),
            working_distance_mm=fields.number("SM_WD"),
            magnification=fields.number("CM_MAG"),
            date=f"{fields.text('CM_DATE')} {fields.text('CM_TIME')}".strip() or page.exif("DateTimeOriginal"),
        ),
    )


def _pixel_size_nm(fields: Fields, width: float, dpi: float | None) -> float | None:
    """The stated size is rounded. The print's width over the magnification is exact, if we know the print."""
    photo_mm = fields.first_of_pair("SM_STANDARD_FIELD_SIZE")
    if photo_mm is None and dpi:
        # The instrument sets the dpi to match the print, but any editor may have reset it.
        by_dpi_mm = width / dpi * 25.4
        photo_mm = by_dpi_mm if min(_PHOTO_WIDTHS_MM) - 1 < by_dpi_mm < max(_PHOTO_WIDTHS_MM) + 1 else None
    magnification = fields.number("CM_MAG")
    nm_per_photo_mm = magnification and 1e6 / magnification / width

    rounded_nm, rounding = length_nm(fields.text("CM_PIXEL_SIZE")), 0.02
    if rounded_nm is None and (bar_px := fields.number("SM_MICRON_BAR")):
        rounded_nm, rounding = positive(length_nm(fields.text("SM_MICRON_MARKER")), 1 / bar_px), 1.5 / bar_px
    if rounded_nm is None or nm_per_photo_mm is None:
        return rounded_nm or positive(photo_mm, nm_per_photo_mm)
    exact = (mm * nm_per_photo_mm for mm in ((photo_mm,) if photo_mm else _PHOTO_WIDTHS_MM))
    nearest_nm = min(exact, key=lambda nm: abs(nm - rounded_nm))
    return nearest_nm if abs(nearest_nm / rounded_nm - 1) <= rounding else rounded_nm
