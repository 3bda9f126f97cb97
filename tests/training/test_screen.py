import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from nanometrologia.pipeline.screening import ANSWERS, SIDE_PX  # noqa: E402
from nanometrologia.simulation import Powder, SceneSettings, simulate  # noqa: E402
from nanometrologia.training.corpus import Corpus, example_of, stream  # noqa: E402
from nanometrologia.training.loop import Trainer  # noqa: E402
from nanometrologia.training.recipe import Schedule  # noqa: E402
from nanometrologia.training.screen import Textures, fit_screen  # noqa: E402
from nanometrologia.training.screen_views import training_view  # noqa: E402

torch.set_num_threads(1)


@pytest.fixture(scope="module")
def corpus():
    scenes = [simulate(np.random.default_rng(0), SceneSettings(160, 128, powder=Powder(coverage=c))) for c in (0.4, 0)]
    return Corpus([example_of(scene) for scene in scenes], np.array([0.5, 0.5]))


def test_views_of_every_kind_are_finite_and_of_one_size(corpus):
    views = [training_view(stream(0, "views", index), corpus) for index in range(80)]
    assert {answer for _, answer in views} == set(ANSWERS)
    assert all(grey.shape == (SIDE_PX, SIDE_PX) and np.isfinite(grey).all() for grey, _ in views)


def test_the_screen_learns_the_views_that_it_is_shown(corpus, tmp_path):
    torch.manual_seed(0)
    greys, answers = zip(*(training_view(stream(0, "views", index), corpus) for index in range(12)), strict=True)
    batch, textures = torch.from_numpy(np.stack(greys)), Textures(pretrained=False)
    for layer in textures.modules():
        layer.momentum = 1.0
    with torch.no_grad():
        textures.train()(batch)  # random weights give no signal until the batch normalisations have seen some
    screen = fit_screen(Trainer(0, tmp_path), corpus, textures, 12, Schedule(steps=40, batch=24, learning_rate=0.005))
    assert tuple(ANSWERS[index] for index in screen(batch).argmax(dim=1)) == answers
