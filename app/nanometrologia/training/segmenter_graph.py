"""A trained UNet as the pipeline runs it: the same sums, with the data moved in ways that ONNX Runtime does quickly."""

import torch
from torch import nn

from nanometrologia.pipeline.view import CROP_PX
from nanometrologia.training.networks import Segmenter

_HALF_PX = CROP_PX // 2


class Logits(nn.Module):
    def __init__(self, segmenter: Segmenter) -> None:
        super().__init__()
        self.unet = segmenter.unet

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        _, *skips, features = self.unet.encoder(_folded(batch))
        *enlarging, last = self.unet.decoder.blocks
        for depth, block in zip(range(len(skips), 0, -1), enlarging, strict=True):
            features = torch.cat([_enlarged(features, CROP_PX >> depth), skips[depth - 1]], dim=1)
            features = block.conv2(block.conv1(features))
        return _unfolded(self.unet.segmentation_head(last.conv2(last.conv1(features))))


def _folded(batch: torch.Tensor) -> torch.Tensor:
    """`pixel_unshuffle`, in two steps that each move one axis."""
    by_row = batch.reshape(-1, _HALF_PX, 2, CROP_PX).transpose(1, 2)
    return by_row.reshape(-1, _HALF_PX**2, 2).transpose(1, 2).reshape(-1, 8, _HALF_PX, _HALF_PX)


def _unfolded(logits: torch.Tensor) -> torch.Tensor:
    """`pixel_shuffle`, likewise."""
    by_row = logits.reshape(-1, 2, _HALF_PX**2).transpose(1, 2)
    return by_row.reshape(-1, 2, _HALF_PX, CROP_PX).transpose(1, 2).reshape(-1, 2, CROP_PX, CROP_PX)


def _enlarged(features: torch.Tensor, side: int) -> torch.Tensor:
    """Twice as wide and high. Integer convolutions keep a pixel's channels together, so they are copied together."""
    nearest = torch.arange(side) // 2
    return features.permute(0, 2, 3, 1).index_select(2, nearest).index_select(1, nearest).permute(0, 3, 1, 2)
