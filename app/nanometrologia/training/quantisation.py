"""Convolutions in 8-bit integers that stay close to their floating-point originals.

Plain rounding changes the detector's features by a sixth of their spread, so that faint particles come and go. Two
steps, taken before ONNX Runtime's own quantiser, remove most of that: the channels of a layer are brought to one range,
and each weight's rounding error is made up for by the weights that are not rounded yet (GPTQ, Frantar et al. 2023).
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch.nn import functional

from nanometrologia.pipeline.runtime import Network, onnx_runtime

LARGEST_WEIGHT = 64
"""Weights of 7 bits cannot overflow the 16-bit sums of processors without VNNI."""
LEAST_RANGE_SHARE = 0.1
"""Of the widest channel's range. One that was quieter on the typical inputs may not be so on others."""
DAMPING = 1e-3
MOST_WINDOWS = 1000
"""Of a convolution's input, from each typical batch."""
_CHANNELWISE = ("Relu", "Add", "MaxPool", "Resize")


def quantise(model: onnx.ModelProto, inputs: Sequence[np.ndarray], exact: Collection[str], path: Path) -> None:
    """`inputs` are typical ones. The nodes named in `exact` stay in floating point."""
    onnx_runtime()
    from onnxruntime import quantization

    class Inputs(quantization.CalibrationDataReader):
        feeds = ({"input": one} for one in inputs)

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.feeds, None)

    kinds = ("Conv", "Gemm", "Concat", "Gather", "Transpose", *_CHANNELWISE)
    nodes = [node for node in model.graph.node if node.op_type in kinds and node.name not in exact]
    _even_out_channels(model, inputs)
    _round_weights(model, [node for node in nodes if node.op_type == "Conv"], inputs)
    quantization.quant_utils.add_pre_process_metadata(model)  # the exporter has folded the batch normalisations
    quantization.quantize_static(
        model,
        path,
        Inputs(),
        op_types_to_quantize=list(kinds),
        nodes_to_quantize=[node.name for node in nodes],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,
    )


def _even_out_channels(model: onnx.ModelProto, inputs: Sequence[np.ndarray]) -> None:
    """All channels of a tensor share one scale. Dividing them before a ReLU and multiplying after changes no sum."""
    nodes, weights = list(model.graph.node), _weights(model)
    groups = list(_scalable_groups(model))
    names = [name for group in groups for name in group]
    peaks = dict.fromkeys(names, np.float32(0))
    for values in _values(model, names, inputs):
        peaks = {name: np.maximum(peaks[name], np.abs(values[name]).max(axis=(0, 2, 3))) for name in names}
    for group in groups:
        ranges = np.max([peaks[name] for name in group], axis=0)
        shares = np.maximum(ranges / (ranges.max() or 1), LEAST_RANGE_SHARE)
        for node in (node for node in nodes if node.op_type == "Conv"):
            if node.output[0] in group:
                for name in node.input[1:]:
                    _set(weights[name], (_get(weights[name]).T / shares).T)
            if node.input[0] in group:
                _set(weights[node.input[1]], _get(weights[node.input[1]]) * shares[:, None, None])


def _scalable_groups(model: onnx.ModelProto) -> Iterator[set[str]]:
    """Tensors that must share their channels' scales, where only convolutions write and read them."""
    groups: dict[str, set[str]] = {}
    fixed = {output.name for output in model.graph.output}
    for node in model.graph.node:
        data = node.input[: 2 if node.op_type == "Add" else 1]
        if node.op_type == "Conv":
            groups[node.output[0]] = {node.output[0]}
        elif node.op_type in _CHANNELWISE and all(name in groups for name in data):
            joined = {node.output[0]}.union(*(groups[name] for name in data))
            groups |= dict.fromkeys(joined, joined)
        elif node.op_type != "Shape":
            fixed.update(node.input)
    return (group for name, group in groups.items() if name == min(group) and not group & fixed)


def _round_weights(model: onnx.ModelProto, convolutions: list[onnx.NodeProto], inputs: Sequence[np.ndarray]) -> None:
    weights, moments = _weights(model), dict.fromkeys((node.name for node in convolutions), torch.zeros(()))
    for values in _values(model, [node.input[0] for node in convolutions], inputs):
        for node in convolutions:
            side = weights[node.input[1]].dims[-1]
            windows = functional.unfold(torch.from_numpy(values[node.input[0]]), side, padding=side // 2, stride=2)
            windows = windows.transpose(1, 2).flatten(0, 1)
            windows = windows[:: -(-len(windows) // MOST_WINDOWS) | 1]
            moments[node.name] = moments[node.name] + (windows.T @ windows).double()
    for node in convolutions:
        kernel = _get(weights[node.input[1]])
        rounded = _rounded(torch.tensor(kernel).flatten(1), moments[node.name])
        _set(weights[node.input[1]], rounded.numpy().reshape(kernel.shape))


def _rounded(weights: torch.Tensor, moments: torch.Tensor) -> torch.Tensor:
    """(outputs, inputs), on the grid that the quantiser will choose. `moments` are the inputs' second ones."""
    order = moments.diagonal().argsort(descending=True, stable=True)
    moments = moments[order][:, order] + (DAMPING * moments.diagonal().mean() + 1e-9) * torch.eye(len(order))
    factor = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(moments)), upper=True).float()
    steps = weights.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
    original = weights.T[order] / steps
    largest = original.abs() > LARGEST_WEIGHT - 0.01  # these set the grid, so they stay
    columns = original.clone()
    for index, column in enumerate(columns):
        whole = torch.where(largest[index], original[index], column).round().clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        columns[index + 1 :].addr_(factor[index, index + 1 :], (whole - column) / factor[index, index])
        columns[index] = whole
    return (columns[order.argsort()] * steps).T


def _values(model: onnx.ModelProto, names: list[str], inputs: Sequence[np.ndarray]) -> Iterator[dict[str, np.ndarray]]:
    names, probe = list(dict.fromkeys(names)), onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.ClearField("output")
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    network = Network(probe.SerializeToString())
    return (dict(zip(names, network(one), strict=True)) for one in inputs)


def _weights(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    return {tensor.name: tensor for tensor in model.graph.initializer}


def _get(tensor: onnx.TensorProto) -> np.ndarray:
    return numpy_helper.to_array(tensor)


def _set(tensor: onnx.TensorProto, values: np.ndarray) -> None:
    tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float32), tensor.name))
