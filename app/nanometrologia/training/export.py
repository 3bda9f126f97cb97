"""A network as two files: the ONNX graph that the pipeline runs, and half-precision weights for further training."""

import re
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import safetensors.torch
import torch
from torch import nn

from nanometrologia.training.classifier_graph import PairedPixels
from nanometrologia.training.detector_graph import BoxesAndScores
from nanometrologia.training.networks import Classifier, Segmenter
from nanometrologia.training.quantisation import quantise
from nanometrologia.training.segmenter_graph import Logits

_GRAPHS = {Segmenter: Logits, Classifier: PairedPixels}
_DETECTOR_INT8 = re.compile(r"/backbone/(?!fine/fine\.[0-3]/|fine/fine\.4/fine\.4\.0/)|/conv/")
"""The nodes of the backbone after its first block, and those of the proposal network's convolution."""


def weights_file(path: Path) -> Path:
    return path.with_suffix(".safetensors")


def export(network: nn.Module, example: torch.Tensor, path: Path, free_axes: tuple[int, ...] = (0,)) -> None:
    """In floating point, with no weights beside it."""
    onnx.save(_graph(network, example, free_axes), path)


def export_int8(network: nn.Module, batches: Sequence[np.ndarray], path: Path) -> None:
    """`batches` are typical inputs, which set the range of each layer. The last layer stays in floating point."""
    _keep_weights(network, path)
    runnable = _GRAPHS.get(type(network), nn.Sequential)(network)
    model = _graph(runnable, torch.from_numpy(batches[0]), free_axes=(0,))
    last = [node for node in model.graph.node if node.op_type in ("Conv", "Gemm")][-1]
    quantise(model, batches, {last.name}, path)


def export_detector(detector: nn.Module, tiles: Sequence[np.ndarray], path: Path) -> None:
    """`tiles` are typical inputs. The first block stays in floating point, since all later ones amplify its noise."""
    _keep_weights(detector, path)
    model = _graph(BoxesAndScores(detector), torch.from_numpy(tiles[0]), free_axes=(1, 2))
    quantise(model, tiles, {node.name for node in model.graph.node if not _DETECTOR_INT8.match(node.name)}, path)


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
