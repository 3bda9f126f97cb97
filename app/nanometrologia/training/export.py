"""A network as two files: the ONNX graph that the pipeline runs, and half-precision weights for further training."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import safetensors.torch
import torch
from torch import nn

from nanometrologia.pipeline.runtime import onnx_runtime

LEAST_PROPOSAL_SCORE = 0.6
"""The second stage learns from the best proposals only, and is confidently wrong about weak ones."""
_INTEGER_OPERATIONS = ("Conv", "Gemm", "Relu", "MaxPool", "Resize", "Concat")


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


def weights_file(path: Path) -> Path:
    return path.with_suffix(".safetensors")


def export(network: nn.Module, example: torch.Tensor, path: Path, free_axes: tuple[int, ...] = (0,)) -> None:
    """In floating point, with no weights beside it."""
    onnx.save(_graph(network, example, free_axes), path)


def export_int8(network: nn.Module, batches: Sequence[np.ndarray], path: Path) -> None:
    """`batches` are typical inputs, which set the range of each layer. The last layer stays in floating point."""
    _keep_weights(network, path)
    _quantise(_graph(network, torch.from_numpy(batches[0]), free_axes=(0,)), batches, path)


def export_detector(detector: nn.Module, path: Path) -> None:
    """In floating point: in int8 faint particles come and go, which moves a sample's deciles by over 0.3 %."""
    _keep_weights(detector, path)
    detector.rpn.score_thresh = LEAST_PROPOSAL_SCORE
    export(_BoxesAndScores(detector), torch.rand(1, 160, 192), path, free_axes=(1, 2))


def restore(network: nn.Module, path: Path) -> nn.Module:
    """Load the weights that were kept beside the ONNX file `path`."""
    network.load_state_dict(safetensors.torch.load_file(weights_file(path)))
    return network.eval()


def _keep_weights(network: nn.Module, path: Path) -> None:
    weights = {name: (w.half() if w.ndim > 1 else w).contiguous() for name, w in network.state_dict().items()}
    weights_file(path).write_bytes(safetensors.torch.save(weights))


def _graph(network: nn.Module, example: torch.Tensor, free_axes: tuple[int, ...]) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder) / "graph.onnx"
        torch.onnx.export(  # the tracer warns of each shape that torchvision reads
            network.eval(),
            (example,),
            path,
            input_names=["input"],
            dynamic_axes={"input": {axis: f"axis_{axis}" for axis in free_axes}},
            opset_version=17,
            dynamo=False,
        )
        model = onnx.load(path)
    onnx.helper.strip_doc_string(model)  # they hold paths of the training machine
    return model


def _quantise(model: onnx.ModelProto, inputs: Sequence[np.ndarray], path: Path) -> None:
    onnx_runtime()
    from onnxruntime import quantization

    class Inputs(quantization.CalibrationDataReader):
        feeds = ({"input": one} for one in inputs)

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.feeds, None)

    nodes = model.graph.node
    last = [node for node in nodes if node.op_type in ("Conv", "Gemm")][-1]
    quantization.quant_utils.add_pre_process_metadata(model)  # the exporter has folded the batch normalisations
    quantization.quantize_static(
        model,
        path,
        Inputs(),
        nodes_to_quantize=[
            node.name for node in nodes if node.op_type in _INTEGER_OPERATIONS and node.name != last.name
        ],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        # Weights of 7 bits cannot overflow the 16-bit sums of processors without VNNI, so all give the same numbers.
        reduce_range=True,
    )
