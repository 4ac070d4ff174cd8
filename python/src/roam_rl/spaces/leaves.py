"""Takes an observation space apart into its arrays and discrete values."""

import math
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from roam_rl.arrays import MAX_WIDTH, Array, Floats
from roam_rl.spaces.values import SpaceError, flat_bounds, flat_numbers

Path = tuple[str | int, ...]
NUMERIC = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)

# The shortest side that roam's encoder, and its default convolutions, can take.
SMALLEST_IMAGE_SIDE = 7


def path_name(path: Path) -> str:
    return ".".join(["obs", *map(str, path)])


@dataclass(frozen=True)
class Leaf:
    """A part of an observation that is neither a Dict nor a Tuple."""

    path: Path
    space: spaces.Space[Any]

    @cached_property
    def name(self) -> str:
        return path_name(self.path)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(int(side) for side in self.space.shape or ())

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def choices(self) -> Array | None:
        """How many values each entry has, if the entries are indices."""
        if isinstance(self.space, spaces.Discrete):
            return np.ravel(self.space.n)
        return self.space.nvec.ravel() if isinstance(self.space, spaces.MultiDiscrete) else None

    @property
    def discrete(self) -> bool:
        """Whether counting equal values makes sense. It does not for the pixels of an image."""
        if not isinstance(self.space, spaces.Box):
            return True
        return np.dtype(self.space.dtype).kind != "f" and not self.is_image

    @property
    def is_image(self) -> bool:
        """Two axes may also be a stack of vectors, so they need the bounds of pixels."""
        if not isinstance(self.space, spaces.Box) or len(self.shape) < 2:
            return False
        if len(self.shape) > 2 or self.space.high.max() == 255:
            return True
        unit = bool((self.space.low == 0).all() and (self.space.high == 1).all())
        is_real = np.dtype(self.space.dtype).kind == "f"
        return unit and is_real and min(self.shape) >= SMALLEST_IMAGE_SIDE

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        if isinstance(self.space, spaces.Box):
            return flat_bounds(self.space.low), flat_bounds(self.space.high)
        high = np.ones(self.size) if self.choices is None else self.choices - 1
        return np.zeros(self.size, np.float32), flat_bounds(high)

    def read(self, observation: Any) -> Array | int:
        """This part's entries in a whole observation, with indices counted from 0."""
        value = observation
        try:
            for step in self.path:
                value = value[step]
        except (LookupError, TypeError):
            raise SpaceError(f"{self.name} is missing from {reprlib.repr(observation)}") from None
        if self.choices is None:
            return flat_numbers(value, self.shape, self.name)

        start = getattr(self.space, "start")  # noqa: B009
        if not self.shape and isinstance(value, int) and 0 <= value - start < self.choices[0]:
            return int(value - start)  # Many times faster than the general case.
        indices: Array = flat_numbers(value, self.shape, self.name) - np.ravel(start)
        if not ((indices >= 0) & (indices < self.choices) & (indices == np.floor(indices))).all():
            raise SpaceError(f"{self.name} is {value}; expected a value of {self.space}")
        return indices


def split(space: spaces.Space[Any]) -> tuple[list[Leaf], list[str]]:
    """The numeric parts of a space, in Gymnasium's order, and the names of its text parts."""
    leaves, texts = [], []
    for path, part in _walk(space, ()):
        if isinstance(part, NUMERIC):
            leaves.append(Leaf(path, part))
        elif path and part.dtype is not None and part.dtype.kind == "U":
            texts.append(path_name(path))
        else:
            raise SpaceError(
                f"the space of {path_name(path)} is {part}; expected a Box, Discrete, "
                "MultiDiscrete or MultiBinary, or a Dict or Tuple of them. Serve a factory that "
                "wraps the environment in FilterObservation or TransformObservation"
            )
    size = sum(leaf.size for leaf in leaves)
    if not 1 <= size <= MAX_WIDTH:
        raise SpaceError(f"the observation has {size} numbers; expected 1 to {MAX_WIDTH}")
    return leaves, texts


def _walk(space: spaces.Space[Any], path: Path) -> Iterator[tuple[Path, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict):
        for key, part in space.spaces.items():
            yield from _walk(part, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for index, part in enumerate(space.spaces):
            yield from _walk(part, (*path, index))
    else:
        yield path, space
