import csv
import io
import json

import openpyxl
import openpyxl.utils.escape
import pytest
from tests.exports.samples import HOSTILE_NAMES, PACK, measured_image, measured_sample

from nanometrologia import exports
from nanometrologia.exports import csv_files
from nanometrologia.metrology import CHART_NAMES, PARTICLE_COLUMNS

NUMBERS = ("id", "weight", "ecd_nm", "u_ecd_nm", "feret_min_nm", "area_nm2")


def rows_of(data, encoding="utf-8", delimiter=","):
    return list(csv.DictReader(io.StringIO(data.decode(encoding), newline=""), delimiter=delimiter))


def book_of(sample):
    return openpyxl.load_workbook(io.BytesIO(exports.workbook_xlsx(sample)))


def test_both_forms_of_csv_and_the_workbook_hold_the_results_own_numbers(sample, monkeypatch):
    monkeypatch.setattr(csv_files, "_BLOCK_ROWS", 99)
    expected = [[row[name] for name in NUMBERS] for row in sample.result.particle_rows()]
    plain = rows_of(exports.particles_csv(sample))
    french = rows_of(exports.particles_csv(sample, decimal_comma=True), "utf-8-sig", ";")
    header, *cells = book_of(sample)["particles"].values
    assert list(plain[0]) == list(french[0]) == list(header) == list(PARTICLE_COLUMNS)
    assert [[float(row[name]) for name in NUMBERS] for row in plain] == expected
    assert [[row[name] for name in NUMBERS] for row in french] == [
        [row[name].replace(".", ",") for name in NUMBERS] for row in plain
    ]
    for row, numbers in zip(cells, expected, strict=True):  # Excel keeps 16 digits
        assert [row[header.index(name)] for name in NUMBERS] == pytest.approx(numbers, rel=1e-15)


def test_only_the_spreadsheet_form_has_a_byte_order_mark(sample):
    assert exports.particles_csv(sample).startswith(b"image,id,class,")
    assert exports.particles_csv(sample, decimal_comma=True).startswith(b"\xef\xbb\xbfimage;id;class;")


@pytest.mark.parametrize("delimiter", ",;")
def test_names_in_a_csv_are_unchanged_but_never_a_formula(sample, delimiter):
    rows = rows_of(exports.particles_csv(sample, decimal_comma=delimiter == ";"), "utf-8-sig", delimiter)
    assert {row["image"] for row in rows} == {"'=1+1.tif", *(f"{name}.tif" for name in HOSTILE_NAMES[1:])}


def test_names_in_a_workbook_stay_text(sample):
    book = book_of(sample)
    assert book.sheetnames == ["summary", "particles", "images", "budget", "method"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
    assert {row[0] for row in book["images"].values} == {"image", *(f"{name}.tif" for name in HOSTILE_NAMES)}
    assert {row[0] for row in book["particles"].values} == {row[0] for row in book["images"].values}
    assert [row[1] for row in book["summary"].values][:3] == [sample.name, sample.lot, sample.notes]


def test_control_characters_leave_the_workbook_readable():
    sheet = book_of(measured_sample([measured_image(" a\x07_x0041_&.tif", 3)]))["particles"]
    assert openpyxl.utils.escape.unescape(sheet["A2"].value) == " a\x07_x0041_&.tif"
    assert sheet.dimensions == sheet.auto_filter.ref and sheet["AA4"].value is False


def test_a_term_with_no_input_reads_not_evaluated(sample):
    header, *rows = book_of(sample)["budget"].values
    median = next(dict(zip(header, row, strict=True)) for row in rows if row[1] == "d50")
    assert median["u_preparation"] == "not evaluated"
    assert median["u_calibration"] == pytest.approx(0.01 * median["value"])


def test_an_unknown_uncertainty_is_empty_and_never_zero():
    sample = measured_sample([measured_image("a.tif", 20, with_evidence=False)])
    header, *cells = book_of(sample)["particles"].values
    assert {row["u_ecd_nm"] for row in rows_of(exports.particles_csv(sample))} == {""}
    assert {row[header.index("u_ecd_nm")] for row in cells} == {None}
    assert {one["u_ecd_nm"] for one in json.loads(exports.annotations_json(sample))["annotations"]} == {None}


@pytest.mark.parametrize("name", CHART_NAMES)
def test_each_charts_numbers_can_be_saved(sample, empty_sample, name):
    chart = sample.result.chart(name, "ecd_nm")
    rows = rows_of(exports.chart_csv(chart))
    assert len(rows) == len(chart.rows()) > 0 and rows[0]["measurand"] == "ecd_nm"
    for column, values in chart.columns.items():
        if isinstance(values[0], float):
            assert [float(row[column]) if row[column] else None for row in rows] == values
    assert exports.chart_csv(empty_sample.result.chart(name)).splitlines()[0].endswith(b",measurand")


def test_the_summary_has_the_contracts_shape_and_its_provenance(sample):
    summary = json.loads(exports.summary_json(sample))
    assert set(summary["statistics"]["ecd_nm"]["d50"]) == {"value", "u", "interval_95", "budget"}
    assert summary["provenance"]["model"]["checksum"] == PACK.checksum
    assert {image["checksum"] for image in summary["provenance"]["images"]} == {i.checksum for i in sample.images}
    assert summary["sample"]["created_by"] == "李雷 @lab" and summary["sample"]["approval"] is None
    assert summary["sample"]["left_out"] == [{"name": "broken.tif", "reason": "broken.tif is empty."}]


def test_the_files_mark_an_unlike_image_and_keep_its_outlines(mixed_sample):
    book, coco = book_of(mixed_sample), json.loads(exports.annotations_json(mixed_sample))
    header, *rows = book["images"].values
    assert [[row[header.index(name)] for name in ("unlike", "held_out", "accepted_by", "model")] for row in rows] == [
        ["not_particles", True, None, "test pack"],
        ["defocus", False, "Zoé", "test pack"],
        [None, False, None, "*ours*"],
    ]
    assert ("fibres.tif", "It does not seem to show particles", True) in [row[:3] for row in book["summary"].values]
    assert [image["unlike"] for image in coco["images"]] == ["not_particles", "defocus", None]
    held = [(one["weight"], one["status"]) for one in coco["annotations"] if one["image_id"] == 1]
    assert held == [(0, "unlike_image")] * 30


def test_an_empty_field_gives_tables_with_headers(empty_sample):
    assert exports.particles_csv(empty_sample).decode().splitlines() == [",".join(PARTICLE_COLUMNS)]
    assert list(book_of(empty_sample)["particles"].values) == [tuple(PARTICLE_COLUMNS)]
    assert json.loads(exports.annotations_json(empty_sample))["annotations"] == []
    assert json.loads(exports.summary_json(empty_sample))["statistics"]["ecd_nm"]["d50"]["value"] is None
