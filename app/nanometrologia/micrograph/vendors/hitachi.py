"""Hitachi: `key=value` lines in the Windows comment tag or in `NAME.txt`, with the pixel size in nm."""

import re
from collections.abc import Iterator

from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors.statement import Fields, Statement, conditions, ini_fields, length_nm, positive

_TAG = 40092
_PHOTO_WIDTH_NM = 127e6  # the print that Hitachi's magnifications refer to
_CAPTURE_WIDTHS = (640, 1280, 2560, 5120)
_BAR_SHARE = 64 / 1280  # the bar's height over the image's width


def read(page: Page, side_texts: dict[str, str]) -> Iterator[Statement]:
    comment = page.raw(_TAG).decode("utf-16-le", errors="replace").rstrip("\0")
    texts = {"Hitachi metadata": comment} | {f"Hitachi side file {name}": text for name, text in side_texts.items()}
    for source, text in texts.items():
        fields = ini_fields(text)
        # Other programs write a PixelSize too, in other units.
        if "pixelsize" in fields and fields.keys() & {"instructname", "datanumber", "datasize", "signalname"}:
            yield _statement(fields, source, page)


def _statement(fields: Fields, source: str, page: Page) -> Statement:
    x_nm = length_nm(fields.text("PixelSize"), "nm")
    condition = Fields(re.findall(r"\b(\w+)=(\S+)", fields.text("Condition")))  # Vacc=10.0kV Mag=x50.0k WD=9.1mm
    shown = condition.text("Mag").removeprefix("x")
    magnification = fields.number("Magnification") or positive(shown.rstrip("k"), 1000 if "k" in shown else 1)
    width = fields.first_of_pair("DataSize")
    if width is None and x_nm and magnification:
        implied = _PHOTO_WIDTH_NM / magnification / x_nm
        width = next((usual for usual in _CAPTURE_WIDTHS if abs(implied / usual - 1) < 0.02), None)
    return Statement(
        source,
        x_nm,
        width=width,
        usual_bar_row=round(page.height - page.width * _BAR_SHARE),
        instrument=conditions(
            instrument=f"Hitachi {fields.text('InstructName', 'DataNumber')}",
            detector=fields.text("SignalName"),
            voltage_kv=positive(fields.text("AcceleratingVoltage").removesuffix("Volt"), 1e-3)
            or positive(condition.text("Vacc").removesuffix("kV")),
            working_distance_mm=positive(length_nm(fields.text("WorkingDistance") or condition.text("WD")), 1e-6),
            magnification=magnification,
            date=f"{fields.text('Date')} {fields.text('Time')}",
        ),
    )
