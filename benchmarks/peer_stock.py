"""Times the stock networks, untrained and in eager torch, for peers.py. Prints wall and CPU seconds as JSON.

The detector sees the image at its own size. The UNet and the VGG see one crop for each of our outlines. Nothing is
traced or measured, and no duplicate is outlined.
"""

import json
import sys
import time

import numpy as np
import segmentation_models_pytorch as smp
import torch
from torchvision.models import detection, vgg11
from torchvision.ops import roi_align


@torch.inference_mode()
def seconds(detector, unet, vgg, pixels, boxes):
    start = np.array([time.perf_counter(), time.process_time()])
    image = torch.from_numpy(pixels / pixels.max()).float()[None]
    detector.transform.min_size, detector.transform.max_size = (min(pixels.shape),), max(pixels.shape)
    detector([image.expand(3, -1, -1)])
    for crops in roi_align(image[None], [torch.from_numpy(boxes).float()], 64).split(8):
        vgg(torch.cat([crops, crops, unet(crops).sigmoid()], dim=1))
    return [time.perf_counter(), time.process_time()] - start


def main():
    detector = detection.fasterrcnn_resnet50_fpn(weights_backbone=None, num_classes=2, box_detections_per_img=1000)
    networks = detector.eval(), smp.Unet(encoder_weights=None, in_channels=1).eval(), vgg11(num_classes=6).eval()
    images = [np.load(path) for path in sys.argv[1:]]
    seconds(*networks, images[0]["pixels"][:128, :128], images[0]["boxes"][:4])
    print(json.dumps({"all": np.mean([seconds(*networks, i["pixels"], i["boxes"]) for i in images], axis=0).tolist()}))


if __name__ == "__main__":
    main()
