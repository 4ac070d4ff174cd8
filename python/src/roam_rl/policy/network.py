"""The forward pass in NumPy."""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roam_rl.arrays import Array, Floats
from roam_rl.policy.architecture import Architecture, Stage


def forward(architecture: Architecture, tensors: Mapping[str, Floats], rows: Floats) -> Floats:
    """From observations [n, observation_width] to means or logits [n, outputs]."""
    x: Array = rows
    if architecture.image:
        x = x.reshape(len(rows), *architecture.image)
        for i, stage in enumerate(architecture.stages):
            weight, bias = (tensors[f"convolutions.{i}.{part}"] for part in ("weight", "bias"))
            x = _convolve(x, weight, bias, stage)
        x = x.reshape(len(rows), tensors["layers.0.weight"].shape[1])

    for i in range(len(architecture.hidden) + 1):
        weight, bias = (tensors[f"layers.{i}.{part}"] for part in ("weight", "bias"))
        if i > 0:
            x = np.maximum(x, 0) if architecture.activation == "relu" else np.tanh(x)
        if i == 0 and architecture.observation_choices:
            x = weight.T[x[:, 0].astype(np.int64)] + bias  # The product with a one-hot row.
        else:
            x = x @ weight.T + bias
    return x


def _convolve(images: Floats, weight: Floats, bias: Floats, stage: Stage) -> Floats:
    """Images are [n, height, width, channels], before and after."""
    patches = _windows(images, stage.kernel, stage.stride)
    maps = np.maximum(np.tensordot(patches, weight, axes=([3, 4, 5], [1, 2, 3])) + bias, 0)
    pooled: Floats = _windows(maps, stage.pool, stage.pool).max(axis=(4, 5))
    return pooled


def _windows(images: Floats, side: int, stride: int) -> Floats:
    """[n, rows, columns, channels, side, side]."""
    return sliding_window_view(images, (side, side), axis=(1, 2))[:, ::stride, ::stride]
