import itertools
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import sqlalchemy as sql
from PIL import Image
from tests.api.bench import Bench, application, other_pack
from typer.testing import CliRunner

from nanometrologia.cli import app
from nanometrologia.lab import packs
from nanometrologia.lab.tables import Pack
from nanometrologia.particles import CLASSES
from nanometrologia.pipeline import load_pack
from nanometrologia.resources import resource_dir
from nanometrologia.simulation import Powder, SceneSettings, simulate
from nanometrologia.training import extra, tuning
from nanometrologia.training.tuning import CannotFinetune, FinetuneReport, finetune
from nanometrologia.training.tuning.clock import Stage
from nanometrologia.training.tuning.forms import parents
from nanometrologia.training.tuning.intervals import widened
from nanometrologia.training.tuning.selection import select
from nanometrologia.validation import LabelledImage, predict, score

MODELS = resource_dir("models")
SETTINGS = SceneSettings(208, 208, powder=Powder(coverage=0.6, log_sd=0.15))


@pytest.fixture(scope="module")
def images():
    scenes = [simulate(np.random.default_rng(seed), SETTINGS) for seed in range(3)]
    return [
        LabelledImage(s.micrograph, [p.outline for p in s.particles], [p.particle_class for p in s.particles])
        for s in scenes
    ]


@pytest.fixture
def base(tmp_path):
    """The shipped pack with few members, since each takes a second to export."""
    pytest.importorskip("torch", reason="training needs the `train` extra")
    folder = shutil.copytree(MODELS, tmp_path / "base")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest |= {"unets": manifest["unets"][:1], "classifiers": manifest["classifiers"][:2]}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def scaled(outline, factor):
    return (outline - outline.mean(axis=0)) * factor + outline.mean(axis=0)


def write_coco(folder, images, factor):
    folder.mkdir()
    coco = {"images": [], "annotations": [], "categories": [{"id": i, "name": name} for i, name in enumerate(CLASSES)]}
    for number, image in enumerate(images):
        Image.fromarray(image.micrograph.pixels).save(folder / f"{number}.png")
        coco["images"].append({"id": number, "file_name": f"{number}.png", "width": 208, "height": 208})
        for outline, name in zip(image.outlines, image.classes, strict=True):
            ring = scaled(outline, factor).ravel().tolist()
            coco["annotations"].append({"image_id": number, "category_id": CLASSES.index(name), "segmentation": [ring]})
    (folder / "annotations.json").write_text(json.dumps(coco))


def stand_in(image, checksum, outlines):
    return LabelledImage(replace(image.micrograph, checksum=checksum), [None] * outlines, [None] * outlines)


def checksums(images):
    return [image.micrograph.checksum for image in images]


def test_a_fifth_is_held_out_whatever_the_order_and_no_copy_of_it_is_learned_from(images):
    many = [stand_in(images[0], checksum, 40) for checksum in "abcdefghij"]
    selection = select(many[::-1] + many)
    assert checksums(selection.held_out) == ["a", "b"]
    assert checksums(selection.training) == list("cdefghij")
    assert checksums(select(many, learned_before=["a", "c"]).held_out) == ["b", "d"]


def test_neither_an_empty_image_nor_most_of_the_outlines_are_held_out(images):
    some = [stand_in(images[0], checksum, count) for checksum, count in (("a", 0), ("b", 500), ("c", 40))]
    assert checksums(select(some).held_out) == ["c"]


@pytest.mark.parametrize("counts", [[], [500], [20, 20], [500, 5]])
def test_too_few_outlines_are_refused(images, counts):
    with pytest.raises(CannotFinetune, match="too little to fine-tune on"):
        select([stand_in(images[0], str(index), count) for index, count in enumerate(counts)])


@pytest.mark.parametrize("step_s", [0.01, 1.0])
def test_stages_end_on_time_on_a_fast_and_on_a_slow_computer(step_s):
    spent, steps = [0.0], []
    for part in Stage("", lambda: spent[0], 100.0, lambda name: None).turns([1, 1, 1, 1]):
        steps.append(0)
        for _ in part.shares_done(most=10**6):
            spent[0] += step_s
            steps[-1] += 1
        spent[0] += 4  # its export
    assert spent[0] == pytest.approx(100, abs=1.01 * step_s)
    assert np.multiply(steps, step_s) == pytest.approx([25, 19.7, 19.7, 19.7], abs=0.1 + step_s)


def test_the_forms_of_weuq_walk_from_the_members_that_the_thesis_says():
    assert parents("deep", 3) == [None] * 3
    assert parents("weuq", 5) == [None, 0, 1, 2, 3]
    assert parents("sweuq", 9) == [None, 0, 0, 0, 0, 1, 2, 3, 4]
    assert parents("m-weuq", 10) == [None, None, 0, 1, 2, 3, 4, 5, 6, 7]
    assert parents("m-sweuq", 10) == [None, None, 0, 1, 0, 1, 0, 1, 0, 1]


def test_the_shared_uncertainty_is_raised_to_the_held_out_errors_and_never_lowered(images):
    pack, image = load_pack(), images[0]
    (found,) = predict([image], pack, full_uncertainty=True)

    def reference(factor):
        outlines = [scaled(p.outline, factor) for p in found]
        return [replace(image, outlines=outlines, classes=[p.particle_class for p in found])]

    assert widened(reference(1), [found], pack) == pack.validation
    validation = widened(reference(0.9), [found], pack)
    assert validation.segmentation_u_rel == pytest.approx(1 / 0.9 - 1, abs=0.01)
    assert score(reference(0.9), [found], replace(pack, validation=validation)).scores.headline.ecd_coverage_95 > 0.9


def test_the_command_makes_a_new_pack_that_follows_a_laboratorys_tighter_outlines(images, base, tmp_path, monkeypatch):
    folder, out, told, ticks = tmp_path / "annotated", tmp_path / "Lot 7", [], itertools.count()
    write_coco(folder, images, factor=0.9)

    def on_any_computer(*arguments, progress, **options):
        def tell(share, stage):
            told.append(share)
            progress(share, stage)

        return finetune(*arguments, **options, progress=tell, threads=1, now=lambda: next(ticks))  # a second a look

    monkeypatch.setattr(tuning, "finetune", on_any_computer)
    options = ["--out", out, "--model", base, "--minutes", "3", "--ensemble", "weuq"]
    result = CliRunner().invoke(app, ["finetune", str(folder), *map(str, options)], catch_exceptions=False)
    manifest = json.loads((out / "manifest.json").read_bytes())
    report, old, new = FinetuneReport.model_validate(manifest["scores"]["finetune"]), load_pack(base), load_pack(out)

    assert (new.name, len(new.classifiers), report.base_checksum) == ("Lot 7", 2, old.checksum)
    assert report.after.model.checksum == new.checksum != old.checksum
    assert report.minutes <= 3 and told == sorted(told) and told[-1] == 1
    assert sorted(report.held_out + report.trained_on) == ["0.png", "1.png", "2.png"]
    assert [image.name for image in report.after.images] == report.held_out
    assert abs(report.after.headline.ecd_bias_pct) < 0.8 * report.before.headline.ecd_bias_pct
    assert re.search(r"Diameter, mean error +\+\S+ % +\S+ % +better", result.output)
    assert {path.name for path in out.iterdir()} == {"manifest.json", *manifest["sha256"]}
    changed = {name for name in manifest["sha256"] if (out / name).read_bytes() != (base / name).read_bytes()}
    assert {name for name in changed if name.endswith(".onnx")} == set(report.steps)


def test_the_command_takes_a_samples_reviewed_images_and_lists_the_pack_without_choosing_it(tmp_path, monkeypatch):
    given = []

    def untrained(images, base, out, *, name, **options):
        given.extend(images)
        other_pack(out, name)
        return SimpleNamespace(rows=[], notes=[], trained_on=[], held_out=[], base_name="")

    monkeypatch.setattr(tuning, "finetune", untrained)
    monkeypatch.setenv("NANOMETROLOGIA_DATA_DIR", str(tmp_path / "data"))
    with application() as server:
        bench = Bench(server)
        (sample, image), (_, other) = bench.outlined(seed=0), bench.outlined(seed=1)
        command = ["finetune", "--sample", str(sample), "--out", str(tmp_path / "ours")]
        bench.call("PUT", f"/images/{other}/reviewed")
        assert "no reviewed image" in str(CliRunner().invoke(app, command).exception)
        bench.call("PUT", f"/images/{image}/reviewed")
        CliRunner().invoke(app, command, catch_exceptions=False)
        with bench.lab.session() as db:
            assert (len(given), db.scalar(sql.select(Pack.name)), packs.chosen_folder(db)) == (1, "ours", None)


def test_cancelling_leaves_nothing(images, base, tmp_path):
    def progress(share, stage):
        if stage == "Scoring the base pack":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finetune(images, base, tmp_path / "new", name="new", progress=progress)
    assert list(tmp_path.iterdir()) == [base]


def test_no_pack_is_overwritten(images, base):
    with pytest.raises(CannotFinetune, match="not empty"):
        finetune(images, base, base, name="new")


def test_a_computer_too_slow_for_the_minutes_is_told_so(images, base, tmp_path):
    ticks = itertools.count(step=30)
    with pytest.raises(CannotFinetune, match="Allow at least"):
        finetune(images, base, tmp_path / "new", name="new", minutes=2, now=lambda: next(ticks))


def test_the_command_says_how_to_get_the_train_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    result = CliRunner().invoke(app, ["finetune", str(tmp_path), "--out", str(tmp_path / "new")])
    assert 'pip install ".[train]"' in str(result.exception)


def test_a_server_can_import_the_package_without_torch():
    code = "import sys, nanometrologia.training.tuning; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
