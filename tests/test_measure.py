"""`nanometrologia measure` and `nanometrologia.measure`, with the shipped models on small simulated images."""

import csv
import gc
import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
import typer
from pypdf import PdfReader

from nanometrologia import cli, measure, measuring
from nanometrologia.exports import SampleSummary
from nanometrologia.measuring import InvalidOption, NothingMeasured, NotSaved
from nanometrologia.measuring.options import read_method
from nanometrologia.metrology import PARTICLE_COLUMNS, Method
from nanometrologia.micrograph import Micrograph
from nanometrologia.particles import MEASURANDS
from nanometrologia.simulation import Powder, SceneSettings, simulate
from nanometrologia.simulation.files import write_tiff

DOCS = (Path(__file__).parents[1] / "docs" / "files.md").read_text("utf-8")
FILES = ["annotations.json", "particles.csv", "report.pdf", "summary.json"]


@pytest.fixture(scope="module")
def scenes():
    settings = SceneSettings(192, 160, powder=Powder(coverage=0.3, agglomerate_size=3))
    return [simulate(np.random.default_rng(seed), settings) for seed in range(2)]


@pytest.fixture(autouse=True)
def images(scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    for name, scene in zip(("a.tif", "b µ 样.tif"), scenes, strict=True):
        write_tiff(scene, Path("images", name))


@pytest.fixture
def run(monkeypatch, capsys):
    def command(arguments):
        monkeypatch.setattr(sys, "argv", ["nanometrologia", "measure", *shlex.split(arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return command


def quickly(paths, **options):
    return measure(paths, uncertainty="none", warn=print, **options)


def save_png(path, scene):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(imagecodecs.png_encode(scene.pixels))


def summary_in(folder):
    return json.loads(Path(folder, "summary.json").read_bytes())


def sizes(measurement):
    return np.array([[row[name] for name in MEASURANDS] for row in measurement])


def test_the_command_writes_the_contracts_files_with_the_numbers_of_python(run):
    status, out, _ = run("images --out results")
    measurement = measure(sorted(Path("images").iterdir(), reverse=True))
    assert status == 0 and sorted(path.name for path in Path("results").iterdir()) == FILES
    with Path("results/particles.csv").open(encoding="utf-8", newline="") as file:
        written = list(csv.DictReader(file))
    assert len(written) > 10 and list(written[0]) == list(measurement.rows[0])
    for name in ("weight", "ecd_nm", "u_ecd_nm"):
        assert [float(row[name]) for row in written] == [row[name] for row in measurement.rows]
    assert summary_in("results")["statistics"] == measurement.summary.statistics.model_dump(mode="json")
    median = re.search(r"Median minimum Feret diameter: (\S+ nm)", out)[1]
    assert median in PdfReader("results/report.pdf").pages[0].extract_text()


def test_measuring_loads_neither_torch_nor_the_server_nor_the_importers():
    script = "import sys, nanometrologia as n; n.measure('images/a.tif').save('out'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in loaded
    assert not {"torch", "fastapi", "sqlalchemy", "skimage", "xlsxwriter"} & set(loaded)


def test_refused_files_are_named_and_the_others_measured(run, scenes):
    Path("images/broken\x1b[2J.tif").write_bytes(b"")
    save_png("images/plain.png", scenes[0])
    status, _, errors = run("images missing.tif --out results --uncertainty none")
    assert status == 1 and "\x1b" not in errors
    assert re.search("plain.png has no pixel size.*--pixel-size", errors) and "missing.tif cannot be opened" in errors
    sample = summary_in("results")["sample"]
    assert [image["name"] for image in sample["images"]] == ["a.tif", "b µ 样.tif"] and len(sample["left_out"]) == 3


def test_an_empty_field_and_a_copy_are_not_errors(run):
    for name in ("blank.png", "copy.png"):
        Path(name).write_bytes(imagecodecs.png_encode(np.full((96, 96), 40, np.uint8)))
    status, _, errors = run("blank.png copy.png --pixel-size 2,5 --out results")
    summary = summary_in("results")
    assert status == 0 and "copy.png is the same file as blank.png" in errors
    assert (summary["status"], summary["counts"]["images"], summary["counts"]["detected"]) == ("too_few", 1, 0)
    assert summary["provenance"]["images"][0]["pixel_size_x_nm"] == 2.5


def test_an_unlike_image_is_held_out_until_it_is_accepted_and_is_no_error(run, monkeypatch):
    monkeypatch.setattr(measuring.run, "unlikeness", lambda image, *_: "defocus" if image.name == "a.tif" else None)
    status, out, errors = run("images --out results --uncertainty none")
    assert "a.tif is unlike the training data, and held out. It is far out of focus." in errors
    assert status == 0 and "a.tif: unlike the training data, and held out" in out and "--accept-unlike" in out
    with Path("results/particles.csv").open(encoding="utf-8", newline="") as file:
        held = [(float(row["weight"]), row["status"]) for row in csv.DictReader(file) if row["image"] == "a.tif"]
    assert set(held) == {(0, "unlike_image")}

    status, out, _ = run("images --out results --uncertainty none --accept-unlike --analyst Ana")
    summary = summary_in("results")
    (record,) = (image for image in summary["provenance"]["images"] if image["accepted"])
    assert status == 0 and "accepted by Ana" in out and "--accept-unlike" not in out
    assert record["detected"] == len(held) and record["counted"] > 0 and summary["counts"]["images_held_out"] == 0


def test_the_whole_outline_rule_is_refused_without_the_uncertainty_pass():
    with pytest.raises(InvalidOption, match="needs the uncertainty pass"):
        quickly("images", method=Method(counting_rule="whole_outline"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--pixel-size 0", "above zero"),
        ("--pixel-size big", "big"),
        ("--prefer file", "Give both"),
        ("--method none.toml", "cannot be opened"),
        ("--outlines none.json", "cannot be opened"),
        ("--logo images/a.tif", "PNG, JPEG or SVG"),
        ("--out images/a.tif", "not a folder"),
    ],
)
def test_misuse_exits_with_2_and_writes_nothing(run, options, cause):
    status, _, errors = run(f"images --out results {options}")
    assert status == 2 and cause in errors and not Path("results").exists()


def test_a_given_pixel_size_never_replaces_the_files_own_in_silence(scenes, capsys):
    own_nm = scenes[0].settings.pixel_size_nm
    with pytest.raises(NothingMeasured):
        quickly("images/a.tif", pixel_size=2 * own_nm)
    assert "--prefer" in capsys.readouterr().out
    kept, replaced = (quickly("images/a.tif", pixel_size=2 * own_nm, prefer=choice) for choice in ("file", "given"))
    assert sizes(replaced)[:, 0] == pytest.approx(2 * sizes(kept)[:, 0])
    assert "in place of the file's" in replaced.sample.images[0].scale.source


def test_namesakes_keep_their_folders_and_their_own_side_files(scenes):
    for folder, scene, size_nm in zip("xy", scenes, (2, 3), strict=True):
        save_png(f"{folder}/1.png", scene)
        Path(folder, "1.txt").write_text(f"[SemImageFile]\nInstructName=SU\nDataSize=192x160\nPixelSize={size_nm}\n")
    measurement = quickly(["x/1.png", "x/1.txt", "y"])
    assert {image.name: image.scale.x_nm for image in measurement.sample.images} == {"x/1.png": 2, "y/1.png": 3}
    assert not measurement.refused


def test_each_page_of_a_stack_is_an_image_and_no_pixels_are_kept(scenes):
    with tifffile.TiffWriter("stack.tif") as tiff:
        for scene in scenes:
            tiff.write(scene.pixels)
    measurement = quickly("stack.tif", pixel_size=4)
    gc.collect()
    assert not [one for one in gc.get_objects() if type(one) is Micrograph and one.name.startswith("stack.tif")]
    assert [image.name for image in measurement.sample.images] == ["stack.tif (page 1)", "stack.tif (page 2)"]
    assert (measurement.sample.images[1].load().pixels == scenes[1].pixels).all()


def test_a_report_never_shows_an_image_that_has_changed(scenes):
    measurement = quickly("images/a.tif")
    write_tiff(scenes[1], Path("images/a.tif"))
    with pytest.raises(NotSaved, match=r"report.pdf was not written: .*a.tif has changed"):
        measurement.save("results")
    assert sorted(path.name for path in Path("results").iterdir()) == [name for name in FILES if name != "report.pdf"]


def test_a_folder_never_mixes_two_measurements():
    quickly("images").save("results", also=["rois"])
    quickly("images/a.tif").save("results")
    assert zipfile.ZipFile("results/rois.zip").namelist() == ["a_rois.zip"]


def test_exported_outlines_come_back_with_the_same_sizes_and_are_recorded_as_imported():
    first = quickly("images")
    first.save("results", also=["rois"])
    shutil.unpack_archive("results/rois.zip", "rois")
    for outlines, name in (("results/annotations.json", "annotations.json"), ("rois", "a_rois.zip")):
        again = quickly("images", outlines=outlines)
        assert sizes(again) == pytest.approx(sizes(first), rel=1e-4)
        assert again.summary.sample.images[0].imported_from == name
    with pytest.raises(InvalidOption, match="outlines of one image"):
        quickly("images", outlines="rois/a_rois.zip")


def test_masks_beside_their_images_are_not_measured_as_images():
    labels = np.zeros((160, 192), np.uint16)
    labels[20:50, 20:50] = 1
    Path("images/A_cp_masks.png").write_bytes(imagecodecs.png_encode(labels))
    measurement = quickly("images", outlines="images")
    (image,), (row,), (refusal,) = measurement.sample.images, measurement.rows, measurement.refused
    assert row["area_nm2"] == pytest.approx(900 * image.scale.x_nm**2)
    assert refusal.startswith("b µ 样.tif has no outlines")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("m.toml", b"blur_px = 0,5", "line 1.*decimal point"),
        ("m.toml", b"\n", "is empty"),
        ("m.toml", b"blurr_px = 1", "blurr_px is not a setting. Use blur_px"),
        ("m.toml", b"calibration_u_rel = 2", "calibration_u_rel = 2: .*0.25"),
        ("m.toml", b"[limit]\nminimum = 1\nblur_px = 1", "put it above"),
        ("m.toml", "blur_px = 1".encode("utf-16"), "Save it as UTF-8"),
        ("m.json", b'{"blur_px": 1, "blur_px": 2}', "blur_px is given twice"),
        ("m.json", b"[" * 100_000, "not valid JSON"),
    ],
    ids=range(8),
)
def test_a_faulty_method_is_refused_with_its_cause(name, data, cause):
    Path(name).write_bytes(data)
    with pytest.raises(InvalidOption, match=cause):
        read_method(Path(name))


def test_a_method_may_be_saved_by_notepad_or_taken_from_a_summary():
    method = Method(blur_px=0.5, calibration_reference="é")
    Path("m.toml").write_bytes('blur_px = 0.5\r\ncalibration_reference = "é"\r\n'.encode("utf-8-sig"))
    Path("m.JSON").write_bytes(method.model_dump_json().encode())
    assert read_method(Path("m.toml")) == read_method(Path("m.JSON")) == method


def test_the_examples_in_the_docs_run(run):
    Path("images/b µ 样.tif").unlink()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", DOCS, re.DOTALL):
        if language == "toml":
            Path("method.toml").write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        else:
            assert run(code.removeprefix("nanometrologia measure"))[0] == 0
    assert summary_in("results")["verdicts"][-1]["criterion"] == "user_limit"
    assert summary_in("again")["counts"]["detected"] == summary_in("results")["counts"]["detected"]


def test_every_option_setting_column_and_key_is_documented():
    parameters = typer.main.get_command(cli.app).commands["measure"].params
    options = [option for parameter in parameters for option in parameter.opts if option.startswith("--")]
    names = [*options, *(name.removeprefix("u_") for name in PARTICLE_COLUMNS), *SampleSummary.model_fields]
    names += Method.model_fields
    assert [name for name in names if not re.search(f"`{name}[` ]", DOCS)] == []
