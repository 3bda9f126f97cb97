import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from nanometrologia.micrograph.model import Area, Micrograph  # noqa: E402
from nanometrologia.outlines import polygons, rasterise  # noqa: E402
from nanometrologia.particles import CLASSES  # noqa: E402
from nanometrologia.training.classifier import Batch, batch_loss  # noqa: E402
from nanometrologia.training.tuning import material, pasting, weuq  # noqa: E402
from nanometrologia.training.tuning.descent import tune  # noqa: E402
from nanometrologia.validation import LabelledImage  # noqa: E402

torch.set_num_threads(1)


def square(x, y, side):
    return np.array([(x, y), (x + side, y), (x + side, y + side), (x, y + side)], float)


@pytest.fixture
def image():
    """Two squares that touch, one alone, and one that the frame cuts, above a data bar."""
    outlines = [square(20, 20, 20), square(40, 24, 10), square(120, 30, 30), square(0, 90, 16)]
    pixels = 30 + 200 * sum(rasterise(outline, (240, 200)).round() for outline in outlines).clip(0, 1)
    pixels[200:] = 255
    micrograph = Micrograph("squares", "0", pixels.astype(np.uint8), Area(0, 0, 200, 200, "test"), None)
    return LabelledImage(micrograph, outlines, ["complete", "masked", "isolated", "isolated"])


@pytest.mark.parametrize("seed", range(4))
def test_pasted_outlines_and_classes_follow_their_particles(image, seed):
    example, patches = material.real_example(image, image.classes)
    library = list(pasting.agglomerates(example))
    assert sorted(len(agglomerate.outlines) for agglomerate in library) == [1, 2]

    scene = pasting.pasted_scene(np.random.default_rng(seed), library, patches)
    shapes = polygons(scene.outlines)
    assert len(shapes) > 4
    assert shapely.union_all(shapes).area == pytest.approx(shapely.area(shapes).sum())
    inside = sum(rasterise(outline, scene.pixels.shape) for outline in scene.outlines).clip(0, 1)
    # Interpolation softens the edges. A shift by half a pixel would add more than this.
    assert np.abs(scene.pixels - inside).sum() / inside.sum() < 0.04
    class_of_area = {400: "complete", 100: "masked", 900: "isolated"}
    assert [CLASSES[row.argmax()] for row in scene.allowed] == [class_of_area[round(shape.area)] for shape in shapes]


def test_a_heap_that_fills_the_frame_is_learned_from_without_pasting(image):
    heap = replace(image, outlines=[square(x, y, 40) for x in range(0, 200, 40) for y in range(0, 200, 40)])
    stage = material.Stage("", lambda: 0.0, 0.0, lambda name: None)
    gathered = material.gather([replace(heap, classes=[None] * 25)], 0, stage)
    assert not gathered.pasted
    assert gathered.corpus().chances == pytest.approx([0.7, 0.15, 0.15])


def test_an_excluded_region_is_painted_out_and_a_discarded_outline_dropped(image):
    overlay = np.zeros(image.micrograph.pixels.shape, bool)
    overlay[20:70, 110:160] = True
    marked = LabelledImage(replace(image.micrograph, overlay=overlay), image.outlines, [None, None, None, "discard"])
    example, _ = material.real_example(marked, marked.classes)
    assert shapely.area(polygons(example.outlines)).tolist() == [400, 100]
    assert example.pixels.sum() == pytest.approx(400 + 100 + 16**2, rel=0.03)


@pytest.mark.parametrize(
    ("name", "used", "meant"),
    [
        (None, [None], CLASSES[:5]),
        ("complete", ["complete", "masked"], CLASSES[:3]),
        ("masked", ["complete", "masked"], ("masked", "unusable")),
        ("complete", CLASSES, ("complete",)),
        ("masked", CLASSES, ("masked",)),
    ],
)
def test_a_coarse_label_allows_every_class_that_it_may_mean(name, used, meant):
    assert tuple(np.array(CLASSES)[material.possible_classes(name, used)]) == meant


def test_diversity_is_equation_3_7():
    probabilities = torch.tensor([[[0.6, 0.4, 0.0]], [[0.2, 0.0, 0.8]]])
    allowed = torch.tensor([[True, False, False]])
    # The mean is (0.4, 0.2, 0.4), from which each member is 0.6 away on the wrong classes.
    expected = 0.6 * (math.tanh((0.4 + 0.6) / 2) + math.tanh((0.8 + 0.6) / 2)) / 2
    assert weuq.diversity(probabilities, allowed).item() == pytest.approx(expected)
    assert weuq.diversity(probabilities[[0, 0]], allowed) == 0


def test_a_walk_reaches_another_good_network_along_a_line_of_low_loss():
    def draw(rng):
        labels = torch.from_numpy(rng.integers(len(CLASSES), size=128))
        allowed = torch.eye(len(CLASSES), dtype=bool)[labels]
        inputs = 2 * allowed + torch.from_numpy(rng.normal(size=(128, len(CLASSES)))).float()
        return Batch(inputs, allowed, torch.zeros(128))

    def loss(network, rng):
        batch = draw(rng)
        return batch_loss(network(batch.inputs), batch)

    torch.manual_seed(0)
    rng, shares = np.random.default_rng(0), np.arange(150) / 150
    start = torch.nn.Sequential(torch.nn.Linear(6, 32), torch.nn.ReLU(), torch.nn.Linear(32, 7))
    tune(start, loss, rng, 0.02, shares)
    line, kept, test = weuq.Line(start), copy.deepcopy(start.state_dict()), draw(rng)

    def losses():
        return np.array([batch_loss(line(test.inputs, alpha), test).item() for alpha in (0, 0.25, 0.5, 0.75, 1)])

    untrained = losses()
    tune(line, weuq.walk_loss(draw), rng, 0.01, shares)
    assert untrained.max() > untrained[0] + 0.2
    assert losses()[0] == untrained[0] and losses().max() < untrained[0] + 0.1
    assert torch.allclose(line.end()(test.inputs), line(test.inputs, 1.0))
    assert (line.end()[0].weight - kept["0.weight"]).abs().mean() > 0.05


def test_tuning_keeps_the_statistics_of_batch_normalisation():
    network = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 1), torch.nn.BatchNorm2d(2))
    tune(network, lambda net, rng: net(5 + torch.rand(4, 1, 3, 3)).mean(), np.random.default_rng(0), 0.1, [0.1, 0.2])
    assert not network[1].running_mean.any() and network[1].bias.all()
