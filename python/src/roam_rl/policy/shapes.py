"""Checks what a policy is given, and raises ValueError if it does not fit."""

import numpy as np

from roam_rl.arrays import Array
from roam_rl.policy.architecture import Architecture


def observation_shapes(architecture: Architecture) -> list[tuple[int, ...]]:
    """The shapes that one observation may have, the usual one first. All flatten alike."""
    own, planes = architecture, architecture.planes
    if own.observation_choices:
        return [()]
    flat = (own.observation_width,)
    if not own.image:
        return [flat]
    height, width, channels = own.image
    if planes == 1:
        return [own.image, (height, width), flat] if channels == 1 else [own.image, flat]
    stack = (planes, height, width, channels // planes)
    if channels > planes:
        return [stack, flat]
    # These planes may also be the colours of several frames.
    frames = [(n, planes // n, height, width) for n in range(2, planes + 1) if planes % n == 0]
    return [stack[:3], stack, *frames, flat]


def batch_shape(architecture: Architecture, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The leading axes of an array of observations."""
    allowed = observation_shapes(architecture)
    for own in allowed:
        if shape[len(shape) - len(own) :] == own:
            return shape[: len(shape) - len(own)]
    expected = " or ".join(map(str, allowed))
    raise ValueError(f"the observation has shape {shape}; expected it to end in {expected}")


def is_one_observation(architecture: Architecture, shape: tuple[int, ...]) -> bool:
    """Whether an environment's observations of this shape are laid out as the policy reads them."""
    sides = [[side for side in each if side != 1] for each in observation_shapes(architecture)]
    return [side for side in shape if side != 1] in sides


def check_batch(what: str, shape: tuple[int, ...], batch: tuple[int, ...]) -> None:
    if shape != batch:
        raise ValueError(f"{what} is for a batch of shape {shape}, but the episodes have {batch}")


def as_indices(values: Array, choices: int, what: str) -> Array:
    valid = (values >= 0) & (values < choices) & (values == np.floor(values))
    if not valid.all():
        raise ValueError(f"an {what} is {values[~valid][0]}; expected one from 0 to {choices - 1}")
    return values.astype(np.int64)
