"""The forward pass in NumPy."""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roam_rl.arrays import Array, Floats
from roam_rl.policy.architecture import LAYER_NORM_EPSILON, Architecture, Stage


def takes_indices(architecture: Architecture) -> bool:
    """Whether `forward` takes discrete observations as they are, which saves encoding them."""
    return architecture.observation_choices > 0 and architecture.memory.kind == "none"


def forward(
    architecture: Architecture, tensors: Mapping[str, Floats], inputs: Floats, recurrent: Floats
) -> tuple[Floats, Floats]:
    """From what `Inputs` gives to means or logits [n, outputs], with the GRU's state [n, units]."""
    acting = architecture.acting
    x: Array = inputs
    if architecture.image:
        x, recalled = np.hsplit(inputs, [architecture.observation_width])
        x = x.reshape(len(inputs), architecture.planes, *architecture.image[:2], -1)
        x = np.moveaxis(x, 1, 3).reshape(len(inputs), *architecture.image)
        for i, stage in enumerate(architecture.stages):
            weight, bias = (tensors[f"convolutions.{i}.{part}"] for part in ("weight", "bias"))
            x = _convolve(x, weight, bias, stage)
        x = np.hstack([x.reshape(len(inputs), -1), recalled])
    if architecture.memory.units:
        recurrent = _gru(tensors, x, recurrent)
        x = np.hstack([x, recurrent])

    for i in range(len(architecture.hidden) + 1):
        weight, bias = (tensors[f"layers.{i}.{part}"] for part in ("weight", "bias"))
        if i > 0 and architecture.layer_norm:
            x = x - x.mean(axis=1, keepdims=True)
            x /= np.sqrt(np.square(x).mean(axis=1, keepdims=True) + LAYER_NORM_EPSILON)
        if i > 0:
            x = np.maximum(x, 0) if architecture.activation == "relu" else np.tanh(x)
        if i == 0 and takes_indices(architecture):
            x = weight.T[x[:, 0].astype(np.int64)] + bias  # The product with a one-hot row.
        else:
            x = x @ weight.T + bias
    if acting.scales_outputs:
        x = (acting.centre + x * np.array(acting.reach)).astype(np.float32)
    return x, recurrent


def log_std_of(architecture: Architecture, tensors: Mapping[str, Floats]) -> Floats:
    """A Gaussian's, in the units of its mean."""
    acting = architecture.acting
    reach = acting.reach if acting.scales_outputs else 1
    return np.asarray(tensors["log_std"] + np.log(reach), np.float32)


def _gru(tensors: Mapping[str, Floats], x: Floats, h: Floats) -> Floats:
    reset_x, keep_x, new_x = np.hsplit(x @ tensors["gru.weight_ih"].T + tensors["gru.bias_ih"], 3)
    reset_h, keep_h, new_h = np.hsplit(h @ tensors["gru.weight_hh"].T + tensors["gru.bias_hh"], 3)
    new = np.tanh(new_x + _sigmoid(reset_x + reset_h) * new_h)
    after: Floats = new + _sigmoid(keep_x + keep_h) * (h - new)
    return after


def _sigmoid(x: Array) -> Array:
    """In a form that cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


def _convolve(images: Floats, weight: Floats, bias: Floats, stage: Stage) -> Floats:
    """Images are [n, height, width, channels], before and after."""
    patches = _windows(images, stage.kernel, stage.stride)
    maps = np.maximum(np.tensordot(patches, weight, axes=([3, 4, 5], [1, 2, 3])) + bias, 0)
    pooled: Floats = _windows(maps, stage.pool, stage.pool).max(axis=(4, 5))
    return pooled


def _windows(images: Floats, side: int, stride: int) -> Floats:
    """[n, rows, columns, channels, side, side]."""
    return sliding_window_view(images, (side, side), axis=(1, 2))[:, ::stride, ::stride]
