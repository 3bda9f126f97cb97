import json

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from nanometrologia.pipeline import load_pack  # noqa: E402
from nanometrologia.pipeline.classify import frame  # noqa: E402
from nanometrologia.pipeline.view import network_input  # noqa: E402
from nanometrologia.resources import resource_dir  # noqa: E402
from nanometrologia.simulation import Powder, SceneSettings, simulate  # noqa: E402
from nanometrologia.training import corpus, loop, networks  # noqa: E402
from nanometrologia.training.build import PackBuilder  # noqa: E402
from nanometrologia.training.export import restore  # noqa: E402
from nanometrologia.training.recipe import Recipe, Schedule, read_recipe  # noqa: E402
from nanometrologia.training.scoring import ensemble_scores  # noqa: E402
from nanometrologia.training.variance import Errors, fit_error_model  # noqa: E402

MODELS = resource_dir("models")
torch.set_num_threads(1)  # threads that wait for each other are many times slower on a busy machine


def test_the_shipped_pack_was_trained_from_the_committed_recipe():
    manifest = json.loads((MODELS / "manifest.json").read_bytes())
    stated = manifest["training"] | {key: manifest[key] for key in ("name", "settings", "validation")}
    assert Recipe.model_validate(stated) == read_recipe(MODELS / "recipe.toml")


def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
    calls = []

    def loss(network, rng):
        calls.append(None)
        if len(calls) == 14:
            raise KeyboardInterrupt
        return (network(loop.tensor(rng.normal(size=(8, 3)).astype(np.float32))) - 1).square().mean()

    def fit(name):
        (tmp_path / name).mkdir(exist_ok=True)
        schedule = Schedule(steps=10, batch=8, learning_rate=0.1)
        return loop.Trainer(1, tmp_path / name).fit("line", lambda: torch.nn.Linear(3, 1), loss, schedule)

    straight = fit("straight")
    with pytest.raises(KeyboardInterrupt):
        fit("interrupted")
    assert torch.equal(fit("interrupted").weight, straight.weight)
    assert len(calls) == 21


@pytest.mark.parametrize(("name", "build"), [("unet", networks.Segmenter), ("classifier", networks.Classifier)])
def test_shipped_weights_go_back_into_torch_for_further_training(name, build):
    scene = corpus.example_of(simulate(np.random.default_rng(0), SceneSettings(160, 160, powder=Powder(coverage=0.4))))
    crops, masks = frame(scene.view, scene.outlines)
    batch = network_input(np.stack([crop.grey for crop in crops]), masks)
    network = restore(build(), MODELS / f"{name}-0.onnx")
    (expected,) = getattr(load_pack(), f"{name}s")[0](batch)
    restored = network(torch.from_numpy(batch)).detach().numpy()
    assert np.abs(restored - expected).mean() < 0.05 * expected.std()  # the pipeline's copy is rounded to int8


def test_the_error_model_learns_a_mean_and_a_variance_that_depend_on_the_particle(tmp_path):
    rng = np.random.default_rng(0)
    side = rng.choice([-1.0, 1.0], (4000, 1)).astype(np.float32)
    log_ratios = 0.02 * side + np.where(side > 0, 0.08, 0.02) * rng.normal(size=(4000, 9))
    errors = Errors(side, log_ratios.astype(np.float32))
    network = fit_error_model(loop.Trainer(0, tmp_path), errors, Schedule(steps=150, batch=256, learning_rate=0.01))
    mean, sd = (values.mean(dim=1).detach().numpy() for values in network(torch.tensor([[-1.0], [1.0]])))
    assert mean == pytest.approx([-0.02, 0.02], abs=0.003)
    assert sd == pytest.approx([0.02, 0.08], rel=0.1)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.tile([0.9, 0.02, 0.02, 0.02, 0.02, 0.02], (100, 2, 1))
    single, pair = ensemble_scores(probabilities, np.repeat([0, 3], [70, 30]))
    assert (single["accuracy"], single["ece"], pair["diversity"]) == pytest.approx((0.7, 0.2, 0))


def test_a_recipe_builds_a_pack_that_loads_and_a_change_repeats_only_what_it_bears_on(tmp_path, monkeypatch):
    settings = read_recipe(MODELS / "recipe.toml").model_dump()
    settings["data"] = {"real_sets": [], "real_share": 0}
    settings["scenes"] = {"outlining": 3, "classifying": 2, "variance": 2, "test": 1}
    for network in ("detector", "unet", "classifier", "variance"):
        settings[network] |= {"steps": 2, "batch": 8 if network != "detector" else 1, "learning_rate": 1e-6}
    settings["unet"]["members"] = settings["classifier"]["members"] = 1
    monkeypatch.setattr(corpus, "SCENES_PER_FILE", 2)

    builder = PackBuilder(Recipe.model_validate(settings), None, tmp_path / "work", tmp_path / "pack")
    manifest = builder.build()
    assert len(load_pack(tmp_path / "pack").unets) == 1
    assert manifest.scores["simulated"]["scenes"] == 1

    settings["classifier"]["steps"] = 3
    PackBuilder(Recipe.model_validate(settings), None, tmp_path / "work", tmp_path / "pack").classifier(0)
    runs = {stage: len(list((tmp_path / "work").glob(f"{stage}-*"))) for stage in ("harvest", "classifier")}
    assert runs == {"harvest": 1, "classifier": 2}
