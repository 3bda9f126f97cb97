"""Each layout of an annotated folder, and the command."""

import json
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image
from pypdf import PdfReader
from typer.testing import CliRunner

from nanometrologia.cli import app
from nanometrologia.exports import label_tiff, roi_zip
from nanometrologia.exports.coco import CocoAnnotation, CocoImage, coco_json
from nanometrologia.particles import CLASSES, Particle
from nanometrologia.pipeline import load_pack
from nanometrologia.validation import NotLabelled, Scores, read_labelled
from nanometrologia.validation.earlier import NotComparable, read_earlier

SQUARE = np.array([(0, 0), (20, 0), (20, 20), (0, 20)], float)
PARTICLES = [
    Particle(1, SQUARE + 5, 1, np.eye(6)[[CLASSES.index("touch_complete")]]),
    Particle(2, SQUARE + 35, 1, np.eye(6)[[CLASSES.index("masked")]]),
]


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content) if isinstance(content, bytes) else Image.fromarray(content).save(path)


def noise(seed=0):
    return np.random.default_rng(seed).integers(90, 110, (64, 80), np.uint8)


def coco(**particles):
    return coco_json(
        CocoImage(f"{name}.png", 80, 64, [CocoAnnotation(p.outline, p.particle_class) for p in some])
        for name, some in particles.items()
    )


def areas(image):
    return [shapely.Polygon(outline).area for outline in image.outlines]


CVAT = b"""<annotations><image name="a.png" width="80" height="64">
<polygon label="Touch complete" points="5,5;25,5;25,25;5,25"/><polygon label="TiO2" points="35,35;55,35;55,55;35,55"/>
</image></annotations>"""


@pytest.mark.parametrize(
    ("image", "annotations", "content", "classes"),
    [
        ("images/a.png", "annotations.json", coco(a=PARTICLES), ["touch_complete", "masked"]),
        ("images/a.png", "annotations/instances_default.json", coco(a=PARTICLES), ["touch_complete", "masked"]),
        ("a.png", "annotations.xml", CVAT, ["touch_complete", None]),
        ("images/a.png", "rois/a.zip", roi_zip(PARTICLES), ["touch_complete", "masked"]),
        ("images/a.png", "labels/a.tif", label_tiff(PARTICLES, (64, 80)), [None, None]),
        ("a.png", "a_cp_masks.tif", label_tiff(PARTICLES, (64, 80)), [None, None]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_layout_gives_the_outlines_and_classes(tmp_path, image, annotations, content, classes):
    write(tmp_path / image, noise())
    write(tmp_path / annotations, content)
    (found,) = read_labelled(tmp_path)
    assert (found.classes, found.micrograph.scale) == (classes, None)
    assert areas(found) == pytest.approx([400, 400])


def test_touching_particles_share_their_seam(tmp_path):
    colours = np.zeros((60, 80, 3), np.uint8)
    colours[10:30, 10:30, 1] = colours[10:30, 31:51, 2] = colours[40:50, 10:20, 0] = colours[55, 70, 1] = 255
    write(tmp_path / "images/a.png", noise())
    write(tmp_path / "masks/a.png", np.pad(colours.max(axis=2), ((0, 4), (0, 0))))
    write(tmp_path / "classes/a.png", colours)
    (found,) = read_labelled(tmp_path)
    assert (found.classes, found.coarse, found.micrograph.area.bottom) == (["complete", "masked", "unusable"], True, 60)
    assert areas(found) == pytest.approx([410, 410, 100])


def test_an_empty_field_is_kept_but_an_image_without_annotations_is_refused(tmp_path):
    for seed, name in enumerate("ab"):
        write(tmp_path / f"{name}.png", noise(seed))
    write(tmp_path / "annotations.json", coco(a=PARTICLES, b=[]))
    assert [len(image.outlines) for image in read_labelled(tmp_path)] == [2, 0]
    write(tmp_path / "c.png", noise(2))
    write(tmp_path / "d.png", b"not an image")
    with pytest.raises(NotLabelled, match=r"(?s)no image named c\.png.*d\.png is not a TIFF"):
        read_labelled(tmp_path)


def test_two_sets_of_annotations_need_a_choice(tmp_path):
    write(tmp_path / "images/a.png", noise())
    write(tmp_path / "annotations.json", coco(a=PARTICLES[:1]))
    write(tmp_path / "rois/a.zip", roi_zip(PARTICLES))
    with pytest.raises(NotLabelled, match="--annotations"):
        read_labelled(tmp_path)
    assert len(read_labelled(tmp_path, tmp_path / "rois")[0].outlines) == 2


def test_evaluate_reports_on_a_simulated_folder_and_compares_two_runs(tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    folder, out = tmp_path / "set", tmp_path / "out"
    run("simulate", "--out", folder, "--images", 1, "--width", 320, "--height", 256, "--diameter", 32, "--seed", 1)
    assert "Confusion matrix" in run("evaluate", folder, "--out", out)
    scores = Scores.model_validate_json((out / "validation.json").read_bytes())
    assert scores.model.checksum == load_pack().checksum
    assert min(scores.headline.recall_usable, scores.headline.dice, scores.headline.ecd_coverage_95) > 0.6

    earlier = json.loads(scores.model_dump_json())
    earlier["headline"]["dice"] -= 0.25
    write(tmp_path / "earlier.json", json.dumps(earlier).encode())
    run("evaluate", folder, "--out", out, "--against", tmp_path / "earlier.json")
    text = "".join("".join(page.extract_text().split()) for page in PdfReader(out / "validation.pdf").pages)
    assert scores.model.checksum in text
    assert f"{scores.headline.dice:.3f}+0.250" in text

    (image,) = read_labelled(folder)
    with pytest.raises(NotComparable, match="other images"):
        read_earlier(tmp_path / "earlier.json", [replace(image, micrograph=replace(image.micrograph, checksum="0"))])
