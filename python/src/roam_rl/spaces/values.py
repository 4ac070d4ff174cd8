"""Checks on the values that an environment gives."""

import math
import reprlib

import numpy as np

from roam_rl.arrays import Array, Floats


class SpaceError(ValueError):
    """A space that roam cannot use, or a value that does not fit its space."""


def as_numbers(value: object) -> Array | None:
    """The value as an array of real numbers, if it is one."""
    try:
        array = np.asarray(value)
    except Exception:  # A tensor on a GPU, or with a gradient, raises whatever it likes.
        return None
    return array if array.dtype.kind in "fiub" else None


def flat_numbers(value: object, shape: tuple[int, ...], name: str) -> Array:
    """The elements of a value that must have this shape. A lone number may come in any shape."""
    array = as_numbers(value)
    if array is None:
        raise SpaceError(f"{name} is {reprlib.repr(value)}; expected numbers of shape {shape}")
    if array.shape != shape and not array.size == math.prod(shape) == 1:
        raise SpaceError(f"{name} has shape {array.shape}; expected {shape}")
    return array.ravel()


def entry_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """A number keeps its name, and an array's elements are NAME.0, NAME.1, … in row-major order."""
    return [f"{name}.{i}" for i in range(math.prod(shape))] if shape else [name]


def flat_bounds(bounds: Array) -> Floats:
    """Bounds beyond the range of float32 become infinite."""
    with np.errstate(over="ignore"):
        return bounds.astype(np.float32).ravel()
