import csv
import json

import pytest
from tests.micrograph.files import JEOL, ROWS, sample, tiff, with_bar
from typer.testing import CliRunner

from nanometrologia.cli import app
from nanometrologia.micrograph import read_micrographs


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)])


def test_a_refused_file_is_named_and_the_others_are_read(tmp_path):
    tiff(tmp_path / "a.tif", with_bar(sample()))
    (tmp_path / "a.txt").write_text(JEOL, encoding="utf-8")
    (tmp_path / "b.tif").touch()
    result = inspect(*sorted(tmp_path.iterdir()), "--json")
    good, bad = json.loads(result.stdout)
    assert (good["pixel_size_nm"], good["sample_rows"]) == (5, ROWS)
    assert good["pixel_size_source"] == "JEOL side file a.txt"
    assert (result.exit_code, bad["pixel_size_nm"]) == (1, None)
    assert "b.tif is empty" in result.stderr


def test_a_side_file_without_its_image_is_refused_and_not_passed_over(tmp_path):
    (side := tmp_path / "a.txt").write_text(JEOL, encoding="utf-8")
    result = inspect(side, "--json")
    assert (result.exit_code, [record["file"] for record in json.loads(result.stdout)]) == (1, [str(side)])


def test_a_file_with_no_scale_is_no_error(tmp_path):
    result = inspect(tiff(tmp_path / "a.tif", sample()))
    assert result.exit_code == 0
    assert "pixel size: none" in result.stdout


def test_real_instrument_files(shared_data):
    folder = shared_data / "instrument-files"
    rows = list(csv.DictReader((folder / "manifest.csv").read_text(encoding="utf-8").splitlines()))
    records = json.loads(inspect(*(folder / row["path"] for row in rows), "--json").stdout)
    for row, record in zip(rows, records, strict=True):
        stated = pytest.approx(float(row["pixel_size_nm"]), rel=0.01) if "metadata" in row["basis"] else None
        assert record["pixel_size_nm"] == stated, row["path"]
        assert abs(record["sample_rows"] - int(row["databar_top_row"] or row["height"])) <= 4, row["path"]
        is_lettered = row["basis"] == "scale bar only" or row["path"].startswith("tvips")
        assert any("Lettering" in note for note in record["notes"]) == is_lettered, row["path"]


def test_real_titania_has_its_scale_and_bar_and_nothing_masked(shared_data):
    images = [read_micrographs(path)[0] for path in (shared_data / "bam-tio2" / "images").iterdir()]
    assert {(round(image.scale.x_nm, 3), image.area.bottom, image.overlay is None) for image in images} == {
        (7.344, 712, True)
    }
