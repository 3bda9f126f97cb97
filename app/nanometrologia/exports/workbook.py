"""A measured sample as an Excel workbook. Numbers are not rounded."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC
from itertools import chain
from typing import Any

import xlsxwriter

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports.long_sheet import with_rows
from nanometrologia.exports.sample import MeasuredSample
from nanometrologia.metrology import (
    LABELS,
    PARTICLE_COLUMNS,
    TERMS,
    UNITS,
    UNLIKENESS_LABELS,
    Estimate,
    Method,
    Summary,
)
from nanometrologia.micrograph import INSTRUMENT_FIELDS

MAX_PARTICLES = 1_048_575
"""The rows of an Excel sheet, less the header."""

_NOT_EVALUATED = "not evaluated"
_ESTIMATE = ("measurand", "statistic", "unit", "value", "u")


class TooManyRows(NanoMetrologIAError):
    """The particles do not fit a sheet."""


class _Sheet:
    """Writes tables one below the other. Text is always written as text, never as a formula or a link."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, widths: Sequence[float]) -> None:
        self._sheet = book.add_worksheet(name)
        self._heading = book.add_format({"bold": True, "bg_color": "#E8EEF3", "bottom": 1})
        self._row = 0
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)

    def table(self, header: Sequence[str], rows: Iterable[Iterable[Any]], *, filtered: bool = False) -> None:
        sheet, row = self._sheet, self._row
        for column, title in enumerate(header):
            sheet.write_string(row, column, title, self._heading)
        for row, values in enumerate(rows, self._row + 1):
            for column, value in enumerate(values):
                if isinstance(value, str):
                    self._write_text(row, column, value)
                elif isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif value is not None and not math.isnan(value):
                    sheet.write_number(row, column, value)
        if filtered:
            self.filter(row, len(header))
        self._row = row + 2

    def filter(self, rows: int, columns: int) -> None:
        self._sheet.freeze_panes(1, 1)
        self._sheet.autofilter(0, 0, rows, columns - 1)

    def _write_text(self, row: int, column: int, text: str) -> None:
        # XlsxWriter takes a string wrapped in <r> tags for its own rich-text markup and writes it unescaped.
        if text.startswith("<r>") and text.endswith("</r>"):
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        elif text:
            self._sheet.write_string(row, column, text)


def workbook_xlsx(sample: MeasuredSample) -> bytes:
    result, columns = sample.result.summary, sample.result.particle_columns
    if (count := len(columns["id"])) > MAX_PARTICLES:
        raise TooManyRows(f"{count:,} particles do not fit the {MAX_PARTICLES:,} rows of Excel. Use particles.csv.")
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        book.set_properties({"created": sample.created_at.astimezone(UTC)})
        _write_summary(_Sheet(book, "summary", [44, 34, *[16] * 7]), sample, result)
        particles = _Sheet(book, "particles", [30, *(max(15, len(name) + 4) for name in list(columns)[1:])])
        particles.table(list(columns), ())
        particles.filter(count, len(columns))
        _write_images(_Sheet(book, "images", [30, *[18] * 29]), sample, result)
        _Sheet(book, "budget", [32, 22, 6, *[16] * (len(TERMS) + 2)]).table(
            (*_ESTIMATE, *(f"u_{term}" for term in TERMS)),
            (
                (*names, estimate.value, estimate.u, *(_evaluated(estimate.budget[term]) for term in TERMS))
                for *names, estimate in _estimates(result)
            ),
            filtered=True,
        )
        _write_method(_Sheet(book, "method", [28, 66, 110]), sample, result)
    return with_rows(out.getvalue(), 2, columns)


def _estimates(result: Summary) -> Iterator[tuple[str, str, str, Estimate]]:
    yield LABELS["feret_min_nm"], "fraction_below_100nm", "", result.statistics.fraction_below_100nm
    for measurand in sorted(LABELS, key=lambda name: name != "feret_min_nm"):
        for statistic, estimate in getattr(result.statistics, measurand):
            yield LABELS[measurand], statistic, UNITS[measurand], estimate


def _evaluated(u: float | None) -> float | str:
    return _NOT_EVALUATED if u is None else u


def _write_summary(sheet: _Sheet, sample: MeasuredSample, result: Summary) -> None:
    approval, counts = sample.approval, result.counts
    status = "draft"
    if approval:
        status = f"revision {approval.revision}, approved by {approval.approver} at {approval.approved_at.isoformat()}"
    sheet.table(
        ("sample", sample.name),
        [
            ("lot", sample.lot),
            ("notes", sample.notes),
            ("status", status),
            ("created_at", sample.created_at.isoformat(timespec="seconds")),
            ("created_by", sample.created_by),
        ],
    )
    sheet.table(
        ("criterion", "verdict", "decision rule and reasons"),
        (
            (verdict.title.text, verdict.conclusion.text, " ".join(m.text for m in (verdict.rule, *verdict.reasons)))
            for verdict in result.verdicts
        ),
    )
    sheet.table(
        (*_ESTIMATE, "interval_95_low", "interval_95_high", "k"),
        ((*names, e.value, e.u, *(e.interval_95 or (None, None)), e.k) for *names, e in _estimates(result)),
    )
    sheet.table(
        ("counting rule", "chosen", "counted", "d10_nm", "d50_nm", "d90_nm", "fraction_below_100nm"),
        ((r.label, r.chosen, r.counted, r.d10, r.d50, r.d90, r.fraction_below_100nm) for r in result.counting_rules),
    )
    sheet.table(
        ("tally", "particles"), [("detected", counts.detected), *counts.excluded.items(), ("counted", counts.counted)]
    )
    sheet.table(
        (
            "fit to the minimum Feret diameter (nm)",
            "best",
            "acceptable",
            "ks_distance",
            "anderson_darling",
            "parameters",
        ),
        (
            (
                fit.family,
                fit.best,
                fit.acceptable,
                fit.ks_distance,
                fit.anderson_darling,
                *chain(*fit.parameters.items()),
            )
            for fit in result.fits
        ),
    )
    if result.precision:
        sheet.table(("precision",), [(result.precision.message.text,)])
    if sample.edits:
        sheet.table(("manual edits", "count"), sample.edits.by_kind.items())
    sheet.table(("caveats",), ((caveat.text,) for caveat in result.caveats))
    if unlike := [(record, record.unlike) for record in result.provenance.images if record.unlike]:
        sheet.table(
            ("image unlike the training data", "reason", "held_out"),
            sorted((record.name, UNLIKENESS_LABELS[why], record.held_out) for record, why in unlike),
        )
    if sample.left_out:
        sheet.table(("file left out", "reason"), sample.left_out)


def _write_images(sheet: _Sheet, sample: MeasuredSample, result: Summary) -> None:
    records = {record.name: record for record in result.provenance.images}
    medians = {row["image"]: row["median"] for row in sample.result.chart("images").rows()}
    rows = [
        {
            "image": image.name,
            "detected": (record := records[image.name]).detected,
            "counted": record.counted,
            "feret_min_d50_nm": medians.get(image.name),
            "excluded": record.excluded,
            "excluded_regions": record.excluded_regions,
            "unlike": record.unlike,
            "held_out": record.held_out,
            "accepted_by": image.accepted_by,
            "pixel_size_x_nm": record.pixel_size_x_nm,
            "pixel_size_y_nm": record.pixel_size_y_nm,
            "pixel_size_source": record.pixel_size_source,
            "width_px": image.width,
            "height_px": image.height,
            **dict(zip(("left_px", "top_px", "right_px", "bottom_px"), record.area, strict=True)),
            "area_source": image.area.source,
            **{name: image.instrument.get(name) for name in INSTRUMENT_FIELDS},
            "notes": " ".join(image.notes),
            "imported_from": image.imported_from,
            "sha256": record.checksum,
            "model": record.model,
            "model_sha256": record.model_checksum,
        }
        for image in sample.images_by_name
    ]
    sheet.table(list(rows[0]) if rows else ["image"], (row.values() for row in rows), filtered=True)


def _write_method(sheet: _Sheet, sample: MeasuredSample, result: Summary) -> None:
    provenance = result.provenance
    sheet.table(
        ("setting", "value", "meaning"),
        [
            ("method_name", sample.method_name),
            *(
                (name, value.model_dump_json() if name == "limit" and value else value, field.description)
                for (name, value), field in zip(provenance.method, Method.model_fields.values(), strict=True)
            ),
        ],
    )
    sheet.table(
        ("provenance", "value"),
        [
            ("version", provenance.version),
            *(row for pack in provenance.models for row in (("model", pack.name), ("model_sha256", pack.checksum))),
            *provenance.model.validation,
        ],
    )
    sheet.table(("column of particles", "meaning"), PARTICLE_COLUMNS.items())
