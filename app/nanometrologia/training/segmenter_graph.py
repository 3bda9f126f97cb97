"""A trained UNet as the pipeline runs it: the same sums, with the data moved in ways that ONNX Runtime does quickly."""

import torch
from torch import nn
from torch.nn import functional

from nanometrologia.pipeline.view import CROP_PX
from nanometrologia.training.networks import Segmenter


class Logits(nn.Module):
    def __init__(self, segmenter: Segmenter) -> None:
        super().__init__()
        self.unet = segmenter.unet

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        _, *skips, features = self.unet.encoder(functional.pixel_unshuffle(batch, 2))
        *enlarging, last = self.unet.decoder.blocks
        for depth, block in zip(range(len(skips), 0, -1), enlarging, strict=True):
            features = torch.cat([_enlarged(features, CROP_PX >> depth), skips[depth - 1]], dim=1)
            features = block.conv2(block.conv1(features))
        return functional.pixel_shuffle(self.unet.segmentation_head(last.conv2(last.conv1(features))), 2)


def _enlarged(features: torch.Tensor, side: int) -> torch.Tensor:
    """Twice as wide and high. Integer convolutions keep a pixel's channels together, so they are copied together."""
    nearest = torch.arange(side) // 2
    return features.permute(0, 2, 3, 1).index_select(2, nearest).index_select(1, nearest).permute(0, 3, 1, 2)
