"""An outline is of the same material, whoever made it."""

import json

import numpy as np
import pytest
from scipy.special import logit
from tests.api.bench import PIXEL_NM, Bench, application, publish, tiff

from nanometrologia.pipeline import find_particles, load_pack
from nanometrologia.simulation import Powder, SceneSettings, simulate


@pytest.fixture(scope="module")
def mixture():
    """The file of TiO2 in silica, and the model's particles in it."""
    powder = Powder(median_diameter_px=60, log_sd=0.2, coverage=0.3, crumbs=0, silica_coverage=0.12, silica_ratio=4)
    scene = simulate(np.random.default_rng(5), SceneSettings(320, 256, PIXEL_NM, powder))
    return ("a.tif", tiff(scene.pixels)), find_particles(scene.micrograph, load_pack())


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with application(data_dir=tmp_path_factory.mktemp("lab")) as app:
        yield Bench(app)


def gap(rows, particles):
    """The mean one between their logits. Pooling multiplies a logit by up to four, so it moves by several units."""
    return np.abs(logit([row["p_silica"] for row in rows]) - logit([one.p_silica for one in particles])).mean()


def test_an_outline_that_a_person_draws_is_judged_with_the_others_of_its_size(bench, mixture):
    file, found = mixture
    (image,) = bench.upload(bench.sample(method={"tio2_only": True}), file)
    publish(bench.lab, image["id"], found)
    ranked = sorted((one for one in found if one.p_fully_imaged > 0.5), key=lambda one: one.p_silica)
    chosen = [*ranked[:2], ranked[len(ranked) // 2], ranked[-1]]
    assert chosen[0].p_silica < 0.5 < chosen[-1].p_silica
    redrawn = [
        bench.edit(image["id"], "reshape", particle_id=one.id, outline=one.outline.tolist())["particles"][0]
        for one in chosen
    ]
    assert gap(redrawn, chosen) < 1


def test_imported_outlines_are_judged_together(bench, mixture):
    file, found = mixture
    coco = {
        "images": [{"id": 1, "file_name": "a.tif", "width": 320, "height": 256}],
        "annotations": [{"id": p.id, "image_id": 1, "segmentation": [p.outline.ravel().tolist()]} for p in found],
    }
    (image,) = bench.upload(bench.sample(), file)
    bench.post(f"/images/{image['id']}/outlines", files={"file": ("a.json", json.dumps(coco))})
    bench.run_pass("outlines", image["id"])
    assert gap(bench.particles(image["id"]).values(), found) < 1
