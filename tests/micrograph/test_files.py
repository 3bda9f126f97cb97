import struct
import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image
from tests.micrograph.files import ROWS, sample, tiff, with_bar

from nanometrologia.micrograph import MAX_FILE_BYTES, MAX_PAGES, UnreadableFile, check_header, read_micrographs

GREY = with_bar(sample())
RGB = np.dstack([GREY] * 3)


def pillow(kind, mode="L"):
    return lambda path: Image.fromarray(GREY).convert(mode).save(path, kind)


LOSSLESS = {
    "12 in 16": lambda path: tiff(path, GREY.astype(np.uint16) * 16),
    "16 big-endian": lambda path: tiff(path, GREY.astype(np.uint16) * 257, byteorder=">"),
    "16 signed": lambda path: tiff(path, (GREY.astype(np.int16) - 128) * 200),
    "32": lambda path: tiff(path, GREY.astype(np.uint32) * 16843009),
    "float": lambda path: tiff(path, GREY / 255 - 0.5),
    "min-is-white": lambda path: tiff(path, ~GREY, photometric="miniswhite"),
    "palette": lambda path: tiff(path, ~GREY, colormap=np.tile(np.arange(255, -1, -1, np.uint16) * 257, (3, 1))),
    "rgb planes": lambda path: tiff(path, np.stack([GREY] * 3), photometric="rgb", planarconfig="separate"),
    "lzw": lambda path: tiff(path, GREY, compression="lzw"),
    "deflate tiles": lambda path: tiff(path, RGB, compression="zlib", tile=(64, 64)),
    "bigtiff": lambda path: tiff(path, GREY, bigtiff=True),
    "png 16": lambda path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path, "PNG"),
    **{f"tiff {mode}": pillow("TIFF", mode) for mode in ("LA", "RGBA", "YCbCr")},
    **{f"png {mode}": pillow("PNG", mode) for mode in ("L", "LA", "P", "RGB", "RGBA")},
    **{f"bmp {mode}": pillow("BMP", mode) for mode in ("L", "RGB")},
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_every_lossless_form_gives_the_same_picture(form, tmp_path):
    LOSSLESS[form](path := tmp_path / "粒子 №1.TIF")
    (image,) = read_micrographs(path)
    levels = image.pixels.astype(float)
    assert np.abs((levels - levels.min()) / np.ptp(levels) * 255 - GREY).max() < 1e-3  # float32 rounding
    assert (image.name, image.area.bottom, image.overlay) == (path.name, ROWS, None)


@pytest.mark.parametrize("write", [pillow("JPEG"), pillow("JPEG", "RGB"), lambda p: tiff(p, RGB, compression="jpeg")])
def test_jpeg_keeps_the_picture_and_its_bar(write, tmp_path):
    write(path := tmp_path / "a")
    (image,) = read_micrographs(path)
    assert np.abs(image.pixels - GREY.astype(int)).mean() < 6  # less than the noise
    assert abs(image.area.bottom - ROWS) <= 4


def test_nans_and_coloured_drawings_are_masked(tmp_path):
    floats, colours, marked = sample().astype(np.float32), np.dstack([sample()] * 3), np.zeros((ROWS, 512), bool)
    marked[100:104, 50:200] = True
    floats[marked], colours[marked] = np.nan, (0, 255, 0)
    for pixels in (floats, colours):
        (image,) = read_micrographs(tiff(tmp_path / "a.tif", pixels))
        assert np.isfinite(image.pixels).all() and image.overlay[marked].all() and image.overlay.mean() < 0.01
        assert image.notes


def test_thumbnails_are_skipped_and_the_measured_pages_named(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        for pixels in (GREY[::4, ::4], GREY, ~GREY):
            file.write(pixels)
    images = read_micrographs(path)
    assert [image.name for image in images] == ["a.tif (page 2)", "a.tif (page 3)"]
    assert "Pages 2, 3 are measured" in images[0].notes[0]
    assert np.array_equal(read_micrographs(path, page=3)[0].pixels, ~GREY)


@pytest.mark.parametrize("write", [LOSSLESS["lzw"], pillow("TIFF"), pillow("PNG"), pillow("JPEG"), pillow("BMP")])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.99])
def test_a_truncated_file_is_refused_from_its_header(write, share, tmp_path):
    write(path := tmp_path / "a.tif")
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    with pytest.raises(UnreadableFile, match=r"a\.tif is .*truncated"):
        check_header(path)


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)


def huge_image(path):
    pillow("BMP")(path)
    data = bytearray(path.read_bytes())
    struct.pack_into("<ii", data, 18, 20_000, 20_000)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "cannot be opened"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_bytes(b"%PDF-1.7"), "is not a TIFF"),
        (lambda path: tiff(path, GREY[:4, :4]), "too small"),
        (lambda path: tiff(path, np.zeros((MAX_PAGES + 1, 8, 8), np.uint8)), "more than 1,000 pages"),
        (pillow("TIFF", "CMYK"), "Save it as a greyscale TIFF"),
        (huge_file, "the limit is 2 GB"),
        (huge_image, "400 megapixels"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(write, cause, tmp_path):
    write(path := tmp_path / "stored")
    with pytest.raises(UnreadableFile, match=rf"^mine\.tif .*{cause}"):
        check_header(path, name="mine.tif")


def test_a_large_image_takes_a_few_times_its_size_in_memory(tmp_path):
    pixels = np.tile(sample(), (11, 9))
    path = tiff(tmp_path / "a.tif", pixels)
    tracemalloc.start()
    read_micrographs(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * pixels.nbytes
