import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from torchvision.ops import box_iou  # noqa: E402

from nanometrologia.pipeline import load_pack  # noqa: E402
from nanometrologia.pipeline.runtime import Network  # noqa: E402
from nanometrologia.pipeline.view import View  # noqa: E402
from nanometrologia.resources import resource_dir  # noqa: E402
from nanometrologia.simulation import Powder, SceneSettings, simulate  # noqa: E402
from nanometrologia.training import networks, quantisation  # noqa: E402
from nanometrologia.training.classifier_graph import PairedPixels  # noqa: E402
from nanometrologia.training.detector_graph import LEAST_PROPOSAL_SCORE, BoxesAndScores  # noqa: E402
from nanometrologia.training.export import export_int8, restore  # noqa: E402
from nanometrologia.training.segmenter_graph import Logits  # noqa: E402

MODELS = resource_dir("models")
torch.set_num_threads(1)


@torch.no_grad()
def test_the_detectors_graph_finds_what_torchvision_finds_and_int8_nearly_so():
    scene = simulate(np.random.default_rng(0), SceneSettings(208, 160, powder=Powder(coverage=0.5)))
    tile = View(scene.pixels).read(0, 0, 208, 160)[None]
    detector = restore(networks.detector(), MODELS / "detector.onnx")
    detector.rpn.score_thresh, detector.roi_heads.nms_thresh = LEAST_PROPOSAL_SCORE, 1.0
    (expected,) = detector([torch.from_numpy(tile)])
    boxes, scores = BoxesAndScores(detector)(torch.from_numpy(tile))
    ious, nearest = box_iou(expected["boxes"], boxes).max(dim=1)
    assert len(ious) > 20
    assert ious.min() > 0.999
    assert scores[nearest].tolist() == pytest.approx(expected["scores"].tolist(), abs=1e-4)

    shipped = torch.from_numpy(load_pack().detector(tile)[0])
    assert box_iou(boxes[scores > 0.9], shipped).amax(dim=1).median() > 0.98


@pytest.mark.parametrize(
    ("name", "build", "graph"),
    [("unet-0", networks.Segmenter, Logits), ("classifier-0", networks.Classifier, PairedPixels)],
)
@torch.no_grad()
def test_a_graph_gives_its_networks_logits(name, build, graph):
    network = restore(build(), MODELS / f"{name}.onnx")
    batch = torch.randn(2, 2, 64, 64, generator=torch.manual_seed(0))
    assert torch.allclose(graph(network)(batch), network(batch), atol=1e-5)


@pytest.mark.parametrize("step", ["_even_out_channels", "_round_weights"])
def test_each_step_before_the_quantiser_lessens_its_error(step, tmp_path, monkeypatch):
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(8, 8, 3, padding=1) for _ in range(3)]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    for weight in layers[0].parameters():  # a loud channel that says little
        weight.data[0] = 8 * weight.data[0].abs()
    layers[1].weight.data[:, 0] /= 8
    # Neighbouring pixels and channels resemble each other, as in a picture.
    *batches, unseen = (torch.rand(5, 64, 1, 1, 1) + 0.05 * torch.rand(5, 64, 8, 8, 8)).numpy()

    def error():
        export_int8(network, batches, tmp_path / "network.onnx")
        (rounded,) = Network((tmp_path / "network.onnx").read_bytes())(unseen)
        return np.abs(rounded - network(torch.from_numpy(unseen)).detach().numpy()).mean()

    with_it = error()
    monkeypatch.setattr(quantisation, step, lambda *_: None)
    assert with_it < 0.8 * error()
