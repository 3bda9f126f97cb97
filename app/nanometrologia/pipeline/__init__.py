"""From a `Micrograph` to particles, on ONNX Runtime."""
