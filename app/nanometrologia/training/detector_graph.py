"""A trained Faster R-CNN as the pipeline runs it: a tile to boxes and scores.

It finds what torchvision's own forward pass finds, at a fraction of its cost in ONNX Runtime: only the anchors that
score well are decoded, and the features are pooled by whole rows of channels.
"""

import math

import torch
from torch import nn
from torch.nn import functional
from torchvision.models.detection import FasterRCNN
from torchvision.ops import nms

LEAST_PROPOSAL_SCORE = 0.6
"""The second stage learns from the best proposals only, and is confidently wrong about weak ones."""
STRIDE_PX = 4


class BoxesAndScores(nn.Module):
    def __init__(self, detector: FasterRCNN) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, tile: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """`tile` is (1, height, width), with sides that are multiples of 16."""
        heads = self.detector.roi_heads
        features = self.detector.backbone(self.detector.transform.normalize(tile)[None])
        size = torch._shape_as_tensor(tile)[1:].flip(0)
        proposals = self._proposals(features, size)
        logits, shifts = heads.box_predictor(heads.box_head(self._pooled(features, proposals, size // STRIDE_PX)))
        boxes = _within(heads.box_coder.decode_single(shifts[:, 4:], proposals), size)
        scores = logits.softmax(dim=1)[:, 1]
        likely = torch.nonzero(scores > heads.score_thresh)[:, 0]
        return boxes[likely], scores[likely]

    def _proposals(self, features: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
        rpn, cells = self.detector.rpn, _rows(self.detector.rpn.head.conv(features))
        (shapes,) = rpn.anchor_generator.cell_anchors
        logits = _pointwise(rpn.head.cls_logits, cells).flatten()
        likely = torch.nonzero(logits >= math.log(LEAST_PROPOSAL_SCORE / (1 - LEAST_PROPOSAL_SCORE)))[:, 0]
        cell, shape, across = likely // len(shapes), likely % len(shapes), size[0] // STRIDE_PX
        anchors = shapes[shape] + STRIDE_PX * torch.stack([cell % across, cell // across] * 2, dim=1)
        shifts = _pointwise(rpn.head.bbox_pred, cells[cell]).gather(1, 4 * shape[:, None] + torch.arange(4))
        boxes = _within(rpn.box_coder.decode_single(shifts, anchors), size)
        # The exported second stage fails without a proposal. This one is empty, and so is the box that it leads to.
        return torch.cat([boxes[nms(boxes, logits[likely].sigmoid(), rpn.nms_thresh)], torch.zeros(1, 4)])

    def _pooled(self, features: torch.Tensor, boxes: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
        """RoIAlign with one sample in each bin."""
        bins, channels = self.detector.roi_heads.box_roi_pool.output_size[0], self.detector.backbone.out_channels
        corners, last = boxes[:, :, None] / STRIDE_PX, (size - 1)[:, None]
        samples = corners[:, :2] + (corners[:, 2:] - corners[:, :2]).clamp(min=1) * (torch.arange(bins) + 0.5) / bins
        samples = torch.minimum(samples, last.float())
        low = samples.floor()
        x, y = torch.stack([low.long(), torch.minimum(low.long() + 1, last)], dim=3).unbind(1)
        of_x, of_y = torch.stack([1 - (samples - low), samples - low], dim=3).unbind(1)
        cells = (y[:, :, None, :, None] * size[0] + x[:, None, :, None, :]).reshape(-1, 4)
        shares = (of_y[:, :, None, :, None] * of_x[:, None, :, None, :]).reshape(-1, 1, 4)
        return (shares @ _rows(features)[cells]).reshape(-1, bins**2, channels).transpose(1, 2)


def _rows(features: torch.Tensor) -> torch.Tensor:
    """(cells, channels)."""
    return features.permute(0, 2, 3, 1).flatten(0, 2)


def _pointwise(convolution: nn.Conv2d, rows: torch.Tensor) -> torch.Tensor:
    return functional.linear(rows, convolution.weight.flatten(1), convolution.bias)


def _within(boxes: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
    return torch.minimum(boxes.clamp(min=0), size.repeat(2).float())
