"""Networks as ONNX files that hold each weight once, in half precision and under its torch name.

ONNX Runtime widens the weights and folds the batch normalisations when it loads a file, and `restore` puts the same
weights back into torch for further training.
"""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

HALF = ".half"
LEAST_PROPOSAL_SCORE = 0.6
"""The second stage learns from the best proposals only, and is confidently wrong about weak ones."""


class _BoxesAndScores(nn.Module):
    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, tile: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        images, _ = self.detector.transform([tile])
        features = {"0": self.detector.backbone(images.tensors)}
        (proposals,), _ = self.detector.rpn(images, features)
        # The exported second stage fails without a proposal. This one lies outside the tile, so it finds nothing.
        proposals = torch.cat([proposals, torch.tensor([[-200.0, -200.0, -199.0, -199.0]])])
        (found,), _ = self.detector.roi_heads(features, [proposals], images.image_sizes)
        return found["boxes"], found["scores"]


def export_detector(detector: nn.Module, path: Path) -> None:
    detector.rpn.score_thresh = LEAST_PROPOSAL_SCORE
    export(_BoxesAndScores(detector), torch.rand(1, 160, 192), path, free_axes=(1, 2))


def export(network: nn.Module, example: torch.Tensor, path: Path, free_axes: tuple[int, ...] = (0,)) -> None:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracer warns of each shape that torchvision reads
        torch.onnx.export(
            network.eval(),
            (example,),
            buffer,
            input_names=["input"],
            dynamic_axes={"input": {axis: f"axis_{axis}" for axis in free_axes}},
            do_constant_folding=False,
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for weight in model.graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.ndim > 1:
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), name + HALF))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [name + HALF], [name], to=onnx.TensorProto.FLOAT))
    onnx.helper.strip_doc_string(model)  # they hold paths of the training machine
    path.write_bytes(model.SerializeToString())


def restore(network: nn.Module, path: Path) -> nn.Module:
    """Load an exported file's weights into the network that it was exported from."""
    weights = {
        weight.name.removesuffix(HALF).removeprefix("detector."): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load(path).graph.initializer
    }
    counters = {name: value for name, value in network.state_dict().items() if name.endswith("num_batches_tracked")}
    network.load_state_dict(weights | counters)
    return network.eval()
