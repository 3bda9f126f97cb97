import io
import json
import pickle
import zipfile

import cv2
import imagecodecs
import numpy as np
import pytest
import roifile
import shapely
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.exports.samples import blob, particle

from nanometrologia.exports import OutlineFile, OutlineImportError, label_tiff, read_outlines, roi_zip
from nanometrologia.exports.coco import CocoAnnotation, CocoImage, coco_json
from nanometrologia.exports.imagej import TooManyLabels
from nanometrologia.exports.importing import shapes
from nanometrologia.metrology import measure_outlines
from nanometrologia.micrograph import Scale

SHAPE = (120, 160)
CENTRE, RADIUS = np.array([70.3, 50.6]), 15.0
DISC = np.hypot(*(np.indices(SHAPE)[::-1] + 0.5 - CENTRE[:, None, None])) < RADIUS


def read(data, name, shape=SHAPE):
    return read_outlines(data, name, image_name="field 1.tif", shape=shape)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tiff(pixels):
    out = io.BytesIO()
    tifffile.imwrite(out, pixels)
    return out.getvalue()


def coco(*segmentations, name="field 1.tif", width=160):
    annotations = [{"image_id": 7, "segmentation": segmentation} for segmentation in segmentations]
    images = [{"id": 3, "file_name": "other.tif"}, {"id": 7, "file_name": name, "width": width, "height": 120}]
    return json.dumps({"images": images, "annotations": annotations}).encode()


def cvat(shape):
    image = f'<image id="0" name="task/Field 1.png" width="160" height="120">{shape}</image>'
    return f'<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>{image}</annotations>'.encode()


def runs(flat):
    return np.diff(np.r_[0, np.flatnonzero(np.diff(flat, prepend=False)), flat.size]).tolist()


def border_pixels():
    return cv2.findContours(DISC.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]


def wand_roi():
    squares = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for y, x in np.argwhere(DISC)])
    roi = roifile.ImagejRoi.frompoints(shapely.get_coordinates(squares.simplify(0))[:-1].astype(int))
    roi.roitype = roifile.ROI_TYPE.TRACED
    return roi.tobytes()


def oval_roi():
    left, top = CENTRE - RADIUS
    options = roifile.ROI_OPTIONS.SUB_PIXEL_RESOLUTION
    oval = roifile.ImagejRoi(roitype=roifile.ROI_TYPE.OVAL, options=options, xd=left, yd=top, widthd=30, heightd=30)
    return oval.tobytes()


CVAT_MASK = f'<mask rle="{str(runs(DISC[30:70, 50:90].ravel()))[1:-1]}" left="50" top="30" width="40" height="40"/>'
THE_DISC = {
    "cellpose_masks.png": imagecodecs.png_encode(DISC.astype(np.uint16) * 300),
    "cellpose_masks.TIF": tiff(DISC.astype(np.uint32) * 70_000),
    "imagej_float_labels.tif": tiff(DISC.astype(np.float32)),
    "without_the_data_bar.png": imagecodecs.png_encode(DISC[:100].astype(np.uint8) * 255),
    "cellpose_outlines.txt": b"\xef\xbb\xbf" + ",".join(map(str, border_pixels().ravel())).encode() + b"\r\n\r\n",
    "cellpose_rois.zip": zipped({"1.roi": roifile.ImagejRoi.frompoints(border_pixels()).tobytes()}),
    "packed_on_a_mac.zip": zipped({"set/1.roi": wand_roi(), "__MACOSX/set/._1.roi": b"\0\5"}),
    "oval.roi": oval_roi(),
    "coco_runs.json": coco({"size": SHAPE, "counts": runs(DISC.T.ravel())}, []),
    "cvat_mask.xml": cvat(CVAT_MASK + '<box xtl="1" ytl="1" xbr="9" ybr="9"/>'),
    "cvat.zip": zipped({"annotations.xml": cvat('<ellipse cx="70.3" cy="50.6" rx="15" ry="15" rotation="20"/>')}),
}


@pytest.mark.parametrize("name", THE_DISC)
def test_a_disc_keeps_its_place_size_and_perimeter_in_every_format(name):
    (outline,) = read(THE_DISC[name], name)
    disc = shapely.Polygon(outline)
    # Pixels place a disc to a tenth of a pixel. Half a pixel too far in would lose 6 % of the area, and a
    # staircase would add 5 to 27 % to the perimeter.
    assert shapely.get_coordinates(disc.centroid)[0] == pytest.approx(CENTRE, abs=0.1)
    assert disc.area == pytest.approx(np.pi * RADIUS**2, rel=0.01)
    assert disc.length == pytest.approx(2 * np.pi * RADIUS, rel=0.01)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.floats(3, 200), st.floats(300, 7000))
def test_export_then_import_changes_no_size_by_a_hundredth_of_a_percent(seed, radius, position):
    outline = blob(np.random.default_rng(seed), (position, 400), radius)
    files = {
        "a.json": coco_json([CocoImage("field 1.tif", 8192, 800, [CocoAnnotation(outline, "complete")])]),
        "a.zip": roi_zip([particle(1, outline)]),
    }
    for name, data in files.items():
        assert measure_outlines(read(data, name, (800, 8192))) == pytest.approx(measure_outlines([outline]), rel=1e-4)


def test_an_outline_in_hundredths_of_a_pixel_comes_back_exactly_from_a_roi():
    outline = blob(np.random.default_rng(0), (4000, 400), 9).round(2)
    assert (read(roi_zip([particle(1, outline)]), "a.zip", (800, 8192))[0] == outline).all()


def test_a_label_image_holds_ids_with_the_fully_imaged_particle_on_top():
    square = np.array([(10.0, 10), (30, 10), (30, 30), (10, 30)])
    data = label_tiff([particle(700, square), particle(2, square + 10, "masked")], SHAPE, Scale(2.5, 2.5, "typed"))
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        labels = file.asarray()
        assert (file.imagej_metadata["unit"], file.pages[0].resolution) == ("nm", (0.4, 0.4))
    assert labels.dtype == np.uint16
    assert (labels[10:30, 10:30] == 700).all() and (labels == 700).sum() == 400 and (labels == 2).sum() == 300
    assert [shapely.Polygon(outline).area for outline in read(data, "a.tif")] == pytest.approx([300, 400])
    with pytest.raises(TooManyLabels):
        label_tiff([particle(65_536, square)], SHAPE)


def test_each_patch_of_a_black_and_white_mask_is_a_particle():
    mask = DISC | np.roll(DISC, 50, axis=1)
    assert len(read(imagecodecs.png_encode(mask.astype(np.uint8) * 255), "mask.png")) == 2


def test_cocos_text_form_of_a_mask_is_decoded():
    # pycocotools' encoding of a mask that is true on [10:50, 20:25] and [10:30, 25:28].
    (outline,) = read(coco({"size": SHAPE, "counts": "Z[2X1`200000000\\Od0000f^?"}), "a.json")
    assert shapely.Polygon(outline).area == pytest.approx(260)
    assert shapely.Polygon(outline).bounds == pytest.approx((20, 10, 28, 50), abs=0.5)


def test_outlines_are_made_simple_and_kept_inside_the_image():
    bow_tie, overhanging, line = [0, 0, 60, 60, 60, 0, 0, 20], [150, 10, 170, 10, 170, 20, 150, 20], [1, 1, 2, 2, 3, 3]
    untangled, clipped = map(shapely.Polygon, read(coco([bow_tie], [overhanging], [line]), "a.json"))
    assert untangled.is_valid and untangled.area == pytest.approx(1350 + 150, rel=0.02)  # both loops
    assert clipped.bounds == (150, 10, 160, 20)


def test_one_images_outlines_never_serve_its_namesake():
    file = OutlineFile(coco([[1, 1, 9, 1, 9, 9]], name="x\\field 1.png"), "a.json")
    with pytest.raises(OutlineImportError, match="no image named y/field 1"):
        file.outlines("y/field 1.tif", SHAPE)
    assert len(file.outlines("x/field 1.tif", SHAPE)) == 1
    with pytest.raises(OutlineImportError, match="would serve both"):
        file.outlines("x/field 1.jpg", SHAPE)


class Detonator:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a_seg.npy", pickle.dumps(Detonator()), "save the masks as PNG"),
        ("a.json", b'{"shapes": []}', "not COCO"),
        ("a.json", b'{"images": [\n1,,', "line 2"),
        (
            "a.zip",
            zipped({f"{n}.roi": roifile.ImagejRoi.frompoints(border_pixels(), position=n).tobytes() for n in (0, 1)}),
            "2 slices",
        ),
        ("inverted.tif", tiff(~DISC * np.uint8(255)), "invert the mask"),
        (
            "by_class.tif",
            tiff((DISC + np.roll(DISC, 50, 1) + 2 * np.roll(DISC, -50, 1)).astype(np.uint8)),
            "2 values fall into 3",
        ),
        ("a.json", b'{"images": [{"id": 1}], "annotations": []}', "lacks 'file_name'"),
        ("a.txt", b"1,1,2,2\n1;2", "line 2"),
        ("a.csv", b"1,2", "outlines are read from"),
        ("a.json", b"", "damaged"),
        ("a.json", coco([[1, 1, 9, 1, 9, 9]], name="b.tif"), "no image named field 1.tif"),
        ("a.json", coco([[1, 1, 9, 1, 9, 9]], width=80), "80 × 120 px"),
        ("a.json", coco([[500, 1, 509, 1, 509, 9]]), "outside this image"),
        ("a.json", coco([[1, 1, 1e9, 1, 9, 9]]), "limit of 4096 px"),
        ("a.json", coco({"size": SHAPE, "counts": [0, 10**12]}), "limit of 4096 px"),
        ("a.json", coco(*[[[0, 0, 160, 0, 160, 120]]] * 51), "limit of 50 times"),
        ("a.xml", cvat('<box xtl="1" ytl="1" xbr="9" ybr="9"/>'), "no outline"),
        ("a.xml", b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE"),
        ("a.zip", zipped({"../1.roi": oval_roi()}), "leads out"),
        ("a.zip", zipped({"C:\\1.roi": oval_roi()}), "leads out"),
        ("a.zip", zipped({"a.zip": b""}), "Unpack it"),
        ("a.png", imagecodecs.png_encode(np.zeros((*SHAPE, 3), np.uint8)), "colours"),
        ("a.tif", tiff(np.random.default_rng(0).integers(0, 255, SHAPE, np.uint8)), "not a label image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(name, data, cause):
    with pytest.raises(OutlineImportError, match=f"{name} was not imported: .*{cause}"):
        read(data, name)


def test_an_archive_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(OutlineImportError, match="128 MiB"):
        read(zipped({"1.roi": bytes(shapes.MAX_IMPORT_BYTES + 1)}), "a.zip")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(sorted(THE_DISC)), st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=4))
def test_a_mangled_file_gives_valid_outlines_or_our_error(name, changes):
    data = bytearray(THE_DISC[name])
    for place, value in changes:
        data[int(place * len(data))] = value
    try:
        outlines = read(bytes(data), name)
    except OutlineImportError as error:
        assert name in str(error)
    else:
        assert all(shapely.Polygon(outline).is_valid for outline in outlines)
