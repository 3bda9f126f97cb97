"""A trained VGG as the pipeline runs it: the same sums, with four channels going into the first convolution.

ONNX Runtime's quick integer convolution needs a multiple of four, so two neighbouring pixels travel as one.
"""

import copy

import torch
from torch import nn
from torch.nn import functional

from nanometrologia.pipeline.view import CROP_PX
from nanometrologia.training.networks import Classifier


class PairedPixels(nn.Module):
    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = copy.deepcopy(classifier)
        block = self.classifier.features[0]
        # The window's columns are the second pixel of the pair before, and both of its own pair.
        kernel = functional.pad(block[0].weight.detach(), (1, 2)).unflatten(3, (3, 2)).permute(0, 4, 1, 2, 3)
        block[0] = nn.Conv2d(4, len(kernel), 3, stride=(2, 1), padding=1, bias=False)
        block[0].weight = nn.Parameter(kernel.flatten(1, 2))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        return self.classifier(batch.permute(0, 2, 3, 1).reshape(-1, CROP_PX, CROP_PX // 2, 4).permute(0, 3, 1, 2))
