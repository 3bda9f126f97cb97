"""The four architectures, sized for a laptop's processor."""

import segmentation_models_pytorch as smp
import timm
import torch
from segmentation_models_pytorch.encoders._base import EncoderMixin
from torch import nn
from torch.nn import functional
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.transform import GeneralizedRCNNTransform
from torchvision.ops import MultiScaleRoIAlign

from nanometrologia.pipeline.classify import SILICA

BACKBONE = "resnet18.a1_in1k"


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


def _reduced_precision(network: nn.Module, batch: torch.Tensor) -> torch.autocast:
    """bfloat16 while training, where the hardware has it: about twice as fast."""
    native = torch.cuda.is_bf16_supported() if batch.is_cuda else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(batch.device.type, torch.bfloat16, enabled=network.training and native)


class _Backbone(nn.Module):
    """ResNet-18 up to the first block of its third stage, merged into one level at stride 4."""

    out_channels = 48

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        resnet = timm.create_model(BACKBONE, pretrained=pretrained, in_chans=1)
        self.fine = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, resnet.layer1)
        self.middle, self.coarse = resnet.layer2, resnet.layer3[0]
        self.laterals = nn.ModuleList(nn.Conv2d(width, self.out_channels, 1) for width in (64, 128, 256))
        self.merge = _convolution(self.out_channels, self.out_channels)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        with _reduced_precision(self, images):
            fine = self.fine(images.contiguous(memory_format=torch.channels_last) if self.training else images)
            middle = self.middle(fine)
            merged = self.laterals[2](self.coarse(middle))
            merged = self.laterals[1](middle) + functional.interpolate(merged, scale_factor=2.0)
            merged = self.laterals[0](fine) + functional.interpolate(merged, scale_factor=2.0)
            return self.merge(merged).float()


class _KeepSize(GeneralizedRCNNTransform):
    """The pipeline chooses the scale itself."""

    def resize(self, image: torch.Tensor, target: dict | None = None) -> tuple[torch.Tensor, dict | None]:
        return image, target


def detector(pretrained: bool = False) -> FasterRCNN:
    """Takes a list of (1, height, width) tiles whose sides are multiples of 16."""
    model = FasterRCNN(
        _Backbone(pretrained),
        rpn_anchor_generator=AnchorGenerator(sizes=((11, 20, 36, 68),), aspect_ratios=((1.0,),)),
        rpn_fg_iou_thresh=0.55,
        rpn_bg_iou_thresh=0.35,
        rpn_pre_nms_top_n_train=500,
        rpn_post_nms_top_n_train=160,
        rpn_pre_nms_top_n_test=20_000,
        rpn_post_nms_top_n_test=20_000,
        rpn_nms_thresh=0.65,
        box_roi_pool=MultiScaleRoIAlign(["0"], output_size=6, sampling_ratio=1),
        box_head=TwoMLPHead(_Backbone.out_channels * 6**2, 256),
        box_predictor=FastRCNNPredictor(256, 2),
        box_batch_size_per_image=96,
        box_positive_fraction=0.45,
        box_score_thresh=0.1,
        box_nms_thresh=0.65,
        box_detections_per_img=20_000,
    )
    model.transform = _KeepSize(1, 1, image_mean=[0.3], image_std=[0.25], size_divisible=16)
    return model


class _SlimEncoder(nn.Module, EncoderMixin):
    def __init__(self, depth: int, output_stride: int) -> None:
        super().__init__()
        self._depth, self._output_stride, self._out_channels = depth, output_stride, [8, 32, 48, 64, 96]
        self.stages = nn.ModuleList(
            [
                _convolution(8, 32),
                nn.Sequential(_convolution(32, 48, 2), _convolution(48, 48)),
                nn.Sequential(_convolution(48, 64, 2), _convolution(64, 64)),
                nn.Sequential(_convolution(64, 96, 2), _convolution(96, 96)),
            ]
        )

    def set_in_channels(self, in_channels: int, pretrained: bool = True) -> None:
        """The first layer is built for its input already."""

    def forward(self, batch: torch.Tensor) -> list[torch.Tensor]:
        features = [batch]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features


class Segmenter(nn.Module):
    """Crop and hint to the logits of the visible and the whole particle.

    Blocks of 2 x 2 pixels travel as channels, which keeps the full resolution at a quarter of the cost.
    """

    def __init__(self) -> None:
        super().__init__()
        smp.encoders.encoders["nanometrologia-slim"] = {"encoder": _SlimEncoder, "params": {}}
        self.unet = smp.Unet("nanometrologia-slim", 4, None, decoder_channels=(64, 32, 16, 16), classes=8)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        folded = functional.pixel_unshuffle(batch, 2)
        with _reduced_precision(self, batch):
            logits = self.unet(folded.contiguous(memory_format=torch.channels_last) if self.training else folded)
        return functional.pixel_shuffle(logits.float(), 2)


class Classifier(nn.Module):
    """A small VGG: crop and mask to the logits of the six classes and of being silica."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            _convolution(2, 16, 2),
            _convolution(16, 16),
            nn.MaxPool2d(2),
            _convolution(16, 32),
            _convolution(32, 32),
            nn.MaxPool2d(2),
            _convolution(32, 64),
            _convolution(64, 64),
            nn.MaxPool2d(2),
        )
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(64 * 4**2, 64), nn.ReLU(True), nn.Linear(64, SILICA + 1))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        with _reduced_precision(self, batch):
            features = self.features(batch.contiguous(memory_format=torch.channels_last) if self.training else batch)
        return self.head(features.float())


class ErrorModel(nn.Module):
    """Features of a particle to the mean and standard deviation of log(measured / true) for each size."""

    TYPICAL_ERROR = 0.05

    def __init__(self, features: torch.Tensor, outputs: int) -> None:
        super().__init__()
        self.register_buffer("centre", features.mean(dim=0))
        self.register_buffer("spread", features.std(dim=0) + 1e-3)
        self.mean, self.log_variance = (
            nn.Sequential(
                nn.Linear(features.shape[1], 48),
                nn.Tanh(),
                nn.Linear(48, 48),
                nn.Tanh(),
                nn.Linear(48, outputs),
            )
            for _ in range(2)
        )

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        standard = (features - self.centre) / self.spread
        return self.TYPICAL_ERROR * self.mean(standard), self.TYPICAL_ERROR * (self.log_variance(standard) / 2).exp()
