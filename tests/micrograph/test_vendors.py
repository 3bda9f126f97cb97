import contextlib

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.micrograph import files
from tests.micrograph.files import ROWS, VENDORS, sample, tiff, with_bar

from nanometrologia.micrograph import NotCalibrated, UnreadableFile, read_micrographs


def read(vendor, folder, pixels=None, text=None):
    write, usual = VENDORS[vendor]
    return read_micrographs(write(folder / "a.tif", with_bar(sample()) if pixels is None else pixels, text or usual))[0]


@pytest.mark.parametrize("vendor", VENDORS)
def test_scale_and_bar(vendor, tmp_path):
    image = read(vendor, tmp_path, with_bar(sample(rows=344)) if vendor == "philips" else None)
    assert (image.scale.x_nm, image.scale.y_nm) == pytest.approx((5, 5), rel=1e-4)
    assert image.area.bottom == len(image.pixels) - files.BAR_ROWS
    assert image.overlay is None


@pytest.mark.parametrize("write", [files.olympus, files.tvips])
def test_binary_headers(write, tmp_path):
    (image,) = read_micrographs(write(tmp_path / "a.tif", sample()))
    assert (image.scale.x_nm, image.scale.y_nm) == pytest.approx((5, 5))


def test_conditions_are_kept(tmp_path):
    assert read("zeiss", tmp_path).instrument == {
        "instrument": "Zeiss",
        "detector": "InLens",
        "voltage": "5 kV",
        "working_distance": "4.1 mm",
        "magnification": "50000×",
        "date": "27 May 2021 10:23:37",
    }


def test_philips_pixels_are_taller_than_wide(tmp_path):
    scale = read("philips", tmp_path, sample(712, 484)).scale
    assert (scale.x_nm, scale.y_nm) == pytest.approx((2560 / 712, 1920 / 484), rel=1e-4)


@pytest.mark.parametrize("change", [lambda p: cv2.resize(p, None, fx=0.5, fy=0.5), lambda p: p[:, :400], np.rot90])
@pytest.mark.parametrize("vendor", sorted(VENDORS.keys() - {"philips", "gatan", "imagej"}))
def test_a_resized_cropped_or_turned_image_is_asked_about(vendor, change, tmp_path):
    image = read(vendor, tmp_path, change(with_bar(sample())))
    with pytest.raises(NotCalibrated, match=r"a\.tif .* resized"):
        image.require_scale()


@pytest.mark.parametrize("vendor", ["fei", "phenom", "tescan", "jeol-side", "hitachi-side"])
def test_cutting_off_the_bar_keeps_the_scale(vendor, tmp_path):
    image = read(vendor, tmp_path, sample())
    assert (image.scale.x_nm, image.area.bottom) == (pytest.approx(5), ROWS)


@pytest.mark.parametrize(
    ("description", "dots", "unit"),
    [
        (None, 300, 2),
        ("ImageJ=1.54f\nunit=inch\n", 300, 2),
        ("ImageJ=1.54f\nunit=cm\n", 118, 3),
        ("ImageJ=1.54f\nunit=\n", 1, 1),
        ("ImageJ=1.54f\nunit=micron\n", 72, 2),  # saved again by a photo editor
        ("ImageJ=1.54f\nunit=nm\n", 28.35, 3),
    ],
)
def test_dpi_is_never_a_scale(description, dots, unit, tmp_path):
    path = tiff(tmp_path / "a.tif", sample(), description=description, resolution=(dots, dots), resolutionunit=unit)
    assert read_micrographs(path)[0].scale is None


def test_sources_that_disagree_give_no_scale(tmp_path):
    (tmp_path / "a.txt").write_text(files.HITACHI.replace("5.000000", "8"), encoding="utf-8")
    image = read("fei", tmp_path)
    assert image.scale is None
    assert "5 nm" in image.doubt and "8 nm" in image.doubt


def test_an_uploaded_side_file_is_matched_by_name_in_any_case(tmp_path):
    path, text = tiff(tmp_path / "stored", sample()), files.JEOL.encode()
    assert read_micrographs(path, name="Öl.TIF", side_files={"O\u0308L.TXT": text})[0].scale.x_nm == 5
    assert read_micrographs(path, name="Öl.TIF", side_files={"other.txt": text})[0].scale is None


def test_an_empty_side_file_is_named(tmp_path):
    (image,) = read_micrographs(tiff(tmp_path / "a.tif", sample()), side_files={"a.txt": b""})
    assert image.doubt.startswith("a.txt cannot be read")


JUNK = st.sampled_from(["", "nan", "inf", "-", "0", "1e999", "e-300", "9" * 400, "\0", "\n", "=", "<", "&x;", "$", "²"])
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), JUNK | st.text(max_size=4)), min_size=1, max_size=4)


@pytest.mark.parametrize("vendor", VENDORS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(edits=EDITS)
def test_mangled_metadata_gives_a_plausible_scale_or_none(vendor, tmp_path_factory, edits):
    text = VENDORS[vendor][1]
    for where, length, junk in edits:
        start = int(where * len(text))
        text = text[:start] + junk + text[start + length :]
    folder = tmp_path_factory.getbasetemp() / f"mangled-{vendor}"
    folder.mkdir(exist_ok=True)
    # An UnreadableFile would fail too: the pixels are good, so a parser's exception must not be hiding behind it.
    image = read(vendor, folder, np.zeros((16, files.WIDTH), np.uint8), text)
    assert image.scale is None or all(0.001 <= size <= 1e5 for size in (image.scale.x_nm, image.scale.y_nm))
    assert 8 <= image.area.bottom <= 16


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("write", [files.olympus, files.tvips, lambda p, x: tiff(p, x, compression="lzw")])
def test_mangled_tiff_structure_gives_an_image_or_our_error(write, tmp_path):
    rng, path = np.random.default_rng(0), write(tmp_path / "a.tif", sample(24, 24))
    good, readable = np.fromfile(path, np.uint8), 0
    with tifffile.TiffFile(path) as file:
        start = file.pages[-1].offset
    for _ in range(100):
        data = good.copy()
        data[start + rng.integers(0, 300, 3)] = rng.integers(0, 256, 3)
        data.tofile(path)
        with contextlib.suppress(UnreadableFile):
            for image in read_micrographs(path):
                assert image.scale is None or 0.001 <= image.scale.x_nm <= 1e5
                assert np.isfinite(image.pixels).all()
            readable += 1
    assert 0 < readable < 100
