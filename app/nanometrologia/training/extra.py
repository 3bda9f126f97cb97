"""Whether the libraries that train networks are installed. This module imports none of them."""

from importlib.util import find_spec

from nanometrologia.errors import NanoMetrologIAError


class TrainExtraMissing(NanoMetrologIAError):
    pass


def require_train_extra() -> None:
    if not all(find_spec(name) for name in ("torch", "torchvision", "segmentation_models_pytorch", "timm", "onnx")):
        raise TrainExtraMissing('Training needs the `train` extra. In the checkout, run: pip install ".[train]"')
