import io
import json
import re
import zipfile
from pathlib import Path, PureWindowsPath

import imagecodecs
import numpy as np
import pytest
import shapely
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.exports.samples import HOSTILE_NAMES, SCALE, blob, evidence_of, particle

from nanometrologia import exports
from nanometrologia.micrograph import Area, Micrograph, Scale
from nanometrologia.resources import resource_dir


def test_each_annotation_is_the_outline_of_its_row(sample):
    coco = json.loads(exports.annotations_json(sample))
    images, classes = ({one["id"]: one for one in coco[part]} for part in ("images", "categories"))
    rows = {(row["image"], row["id"]): row for row in sample.result.particle_rows()}
    assert len({one["id"] for one in coco["annotations"]}) == len(rows)
    for one in coco["annotations"]:
        row = rows[images[one["image_id"]]["file_name"], one["particle_id"]]
        polygon = shapely.Polygon(np.reshape(one["segmentation"][0], (-1, 2)))
        left, top, width, height = one["bbox"]
        assert classes[one["category_id"]]["name"] == row["class"]
        assert all(one[name] == row[name] for name in ("score", "weight", "ecd_nm", "u_ecd_nm"))
        assert [polygon.area, one["area"]] == pytest.approx([row["area_nm2"] / SCALE.x_nm**2] * 2, rel=1e-4)
        assert polygon.bounds == pytest.approx((left, top, left + width, top + height))


def test_a_hidden_particles_annotation_has_its_whole_outline(sample):
    coco = json.loads(exports.annotations_json(sample))
    rows = {(row["image"], row["id"]): row for row in sample.result.particle_rows()}
    for one in coco["annotations"]:
        row = rows[coco["images"][one["image_id"] - 1]["file_name"], one["particle_id"]]
        assert ("whole_segmentation" in one) == (row["class"] in ("masked", "unusable"))
        for ring in one.get("whole_segmentation", []):
            area_nm2 = shapely.Polygon(np.reshape(ring, (-1, 2))).area * SCALE.x_nm**2
            assert area_nm2 == pytest.approx(np.pi / 4 * row["whole_ecd_nm"] ** 2, rel=1e-4)


@pytest.mark.parametrize("kind", ["rois", "labels", "overlays"])
def test_an_archive_has_one_plainly_named_file_for_each_image(sample, kind):
    exports.write_outlines_zip(sample, kind, out := io.BytesIO())
    names = zipfile.ZipFile(out).namelist()
    assert len(set(names)) == len(HOSTILE_NAMES)
    assert all(PureWindowsPath(name).name == name for name in names)
    assert any(name.startswith("二氧化钛样品_") for name in names)


def test_an_overlay_draws_the_outline_in_place_over_a_true_scale_bar():
    micrograph = Micrograph("a", "", np.zeros((200, 400), np.uint8), Area(0, 0, 400, 200, ""), Scale(7.0, 7.0, ""))
    square = np.array([(50.5, 40.5), (90.5, 40.5), (90.5, 80.5), (50.5, 80.5)])
    picture = imagecodecs.png_decode(exports.overlay_png(micrograph, [particle(1, square, "masked")]))
    assert picture[60, :70].sum(axis=1).argmax() == 50 and picture[:60, 70].sum(axis=1).argmax() == 40
    assert picture[60, 50] == pytest.approx(exports.CLASS_COLOURS["masked"], rel=0.15)  # the line is antialiased
    assert (picture[200:, :80] == 255).all(axis=2).sum(axis=1).max() == round(500 / 7)


def test_an_overlay_dashes_the_whole_outline_of_a_masked_particle_alone():
    micrograph = Micrograph("a", "", np.zeros((200, 200), np.uint8), Area(0, 0, 200, 200, ""), None)
    square = np.array([(60.5, 60.5), (140.5, 60.5), (140.5, 140.5), (60.5, 140.5)])
    evidence = evidence_of(np.random.default_rng(0), square)
    masked, complete = (
        imagecodecs.png_decode(exports.overlay_png(micrograph, [particle(1, square, name, evidence)]))[50, 50:150, 1]
        for name in ("masked", "complete")
    )
    inked = masked > masked.max() / 2
    assert 0.35 < inked.mean() < 0.7 and np.count_nonzero(np.diff(inked)) > 20 and not complete.any()


def test_an_overlay_veils_the_excluded_regions():
    micrograph = Micrograph("a", "", np.zeros((40, 80), np.uint8), Area(0, 0, 80, 40, ""), None)
    picture = imagecodecs.png_decode(exports.overlay_png(micrograph, [], [np.array([(0, 0), (30, 0), (0, 30)])]))
    assert picture[5, 5].min() > 80 and not picture[:, 32:].any()


def test_the_classes_have_the_same_colours_as_on_the_pages():
    css = "".join(path.read_text("utf-8") for path in Path(resource_dir("frontend"), "static", "css").glob("*.css"))
    colours = {name: tuple(bytes.fromhex(code)) for name, code in re.findall(r"--class-(\w+): #(\w{6})", css)}
    assert colours == exports.CLASS_COLOURS


@settings(derandomize=True)
@given(st.text() | st.sampled_from(["..", "CON", "nul.txt", "a" * 999, "界" * 200, "C:x", " .", *HOSTILE_NAMES]))
def test_any_text_becomes_one_file_name(text):
    name = exports.file_name(text)
    assert PureWindowsPath(name).parts == (name,) and name not in (".", "..") and len(name.encode()) < 200
    assert not re.search(r'[<>:"|?*\x00-\x1f]|[. ]$|^(con|nul)(\.|$)', name, re.IGNORECASE)


def test_names_stay_readable():
    assert exports.file_name("TiO₂ µ é 样品 #1") == "TiO₂ µ é 样品 #1"
    assert exports.unique_names(["a.tif", "A.tif", "a (2).tif", "1.5", "1.5"]) == [
        "a.tif",
        "A (3).tif",
        "a (2).tif",
        "1.5",
        "1.5 (2)",
    ]


def test_a_label_covers_the_pixel_centres_in_its_outline_even_past_the_frame():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:40, :50] + 0.5
    for centre in rng.uniform(-10, 60, (40, 2)):
        star = centre + (blob(rng, 0, 25, 14) * rng.uniform(0.2, 1, (14, 1)))
        labels = tifffile.imread(io.BytesIO(exports.label_tiff([particle(9, star)], x.shape)))
        assert (labels == 9 * shapely.contains_xy(shapely.Polygon(star), x, y)).all()


def test_a_particle_within_a_likelier_one_keeps_its_label():
    square = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
    nested = [particle(1, 2 * square + 6, "masked"), particle(2, 6 * square + 4, "masked"), particle(3, 20 * square)]
    labels = tifffile.imread(io.BytesIO(exports.label_tiff(nested, (20, 20))))
    assert np.bincount(labels.ravel()).tolist() == [0, 4, 36 - 4, 400 - 36]


def test_a_label_whose_edges_run_through_pixel_centres_keeps_its_area():
    square = np.array([(1.5, 1.5), (4.5, 1.5), (4.5, 4.5), (1.5, 4.5)])
    assert tifffile.imread(io.BytesIO(exports.label_tiff([particle(1, square)], (8, 8)))).sum() == 9


def test_an_image_with_no_particle_has_empty_files():
    assert not zipfile.ZipFile(io.BytesIO(exports.roi_zip([]))).namelist()
    assert not tifffile.imread(io.BytesIO(exports.label_tiff([], (8, 8)))).any()
