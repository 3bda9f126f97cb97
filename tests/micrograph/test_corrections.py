import pytest
from tests.micrograph.files import sample, tiff

from nanometrologia.micrograph import (
    Area,
    InvalidCorrection,
    InvalidLength,
    Scale,
    apply_corrections,
    parse_length_nm,
    read_micrographs,
)


@pytest.mark.parametrize(
    ("text", "nm"),
    [("7,344", 7.344), ("7.344 nm", 7.344), ("0.5 µm", 500), ("0.5um", 500), (" 2 μm/px", 2000), ("５ Å", 0.5)],
)
def test_typed_lengths(text, nm):
    assert parse_length_nm(text) == pytest.approx(nm)


@pytest.mark.parametrize("text", ["", "0", "-3", "nan", "1e999", "5 dpi", "1,500 nm", "1.234,5", "10³ nm", "5 nm 3"])
def test_unclear_lengths_are_refused(text):
    with pytest.raises(InvalidLength):
        parse_length_nm(text)


def test_corrections_are_checked_and_keep_their_source(tmp_path):
    (image,) = read_micrographs(tiff(tmp_path / "a.tif", sample(64, 64)))
    scale, area = Scale(2, 3, "typed"), Area(0, 8, 64, 40, "drawn")
    corrected = apply_corrections(image, scale=scale, area=area)
    assert (corrected.scale, corrected.area, image.scale) == (scale, area, None)
    for wrong in (Scale(1e9, 1e9, ""), Scale(1, 10, ""), Area(0, 0, 65, 64, ""), Area(0, 0, 4, 64, "")):
        with pytest.raises(InvalidCorrection):
            apply_corrections(image, **{type(wrong).__name__.lower(): wrong})
