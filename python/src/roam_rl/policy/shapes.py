"""Checks what a policy is given, and raises ValueError if it does not fit."""

import numpy as np

from roam_rl.arrays import Array
from roam_rl.policy.architecture import Architecture


def batch_shape(architecture: Architecture, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The leading axes of an array of observations."""
    if architecture.observation_choices:
        return shape
    width, image = architecture.observation_width, architecture.image
    for own in filter(None, (image, (width,))):
        if shape[-len(own) :] == own:
            return shape[: -len(own)]
    expected = f"{image} or ({width},)" if image else f"({width},)"
    raise ValueError(f"the observation has shape {shape}; expected it to end in {expected}")


def check_batch(what: str, shape: tuple[int, ...], batch: tuple[int, ...]) -> None:
    if shape != batch:
        raise ValueError(f"{what} is for a batch of shape {shape}, but the episodes have {batch}")


def as_indices(values: Array, choices: int, what: str) -> Array:
    valid = (values >= 0) & (values < choices) & (values == np.floor(values))
    if not valid.all():
        raise ValueError(f"an {what} is {values[~valid][0]}; expected one from 0 to {choices - 1}")
    return values.astype(np.int64)
