"""Exports a policy to ONNX. This needs PyTorch and the package's `onnx` extra."""
