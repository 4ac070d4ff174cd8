"""How a row of numbers becomes an action."""

from typing import Any

import numpy as np
from gymnasium import spaces

from roam_rl.arrays import MAX_WIDTH, Array
from roam_rl.spaces.values import SpaceError, flat_bounds


class ActionLayout:
    """A Discrete action is one index from 0, and a Box action its elements in row-major order."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        if not isinstance(space, spaces.Box | spaces.Discrete):
            raise SpaceError(
                f"the action space is {space}; expected a Box or a Discrete. Serve a factory that "
                "wraps the environment in TransformAction"
            )
        self.space = space
        self.choices = int(space.n) if isinstance(space, spaces.Discrete) else 0
        self.width = space.low.size if isinstance(space, spaces.Box) else 1
        if not 1 <= (self.choices or self.width) <= MAX_WIDTH:
            raise SpaceError(f"the action space is {space}; expected 1 to {MAX_WIDTH} values")
        if isinstance(space, spaces.Box):
            self.low, self.high = flat_bounds(space.low), flat_bounds(space.high)
            # Rounding to float32 moves a bound either way, and an action must respect both.
            self._floor = np.maximum(self.low, space.low.ravel())
            self._ceiling = np.minimum(self.high, space.high.ravel())

    def decode(self, rows: Array) -> list[Any]:
        """From [n, width] to n actions of the space, which the environment may keep or change."""
        if isinstance(self.space, spaces.Discrete):
            return list((rows[:, 0].astype(np.int64) + self.space.start).tolist())
        clipped = np.minimum(np.maximum(rows, self._floor), self._ceiling)
        if np.dtype(self.space.dtype).kind != "f":
            clipped = np.rint(clipped)
        actions = clipped.astype(self.space.dtype, copy=False).reshape(-1, *self.space.shape)
        return [actions[i, ...] for i in range(len(actions))]
