"""Plays an environment and writes what it shows into rows of the feature table."""

import math
from typing import Any

import numpy as np

from roam_rl.arrays import Array
from roam_rl.serve import calls
from roam_rl.serve.errors import EnvError
from roam_rl.serve.quantities import Quantity
from roam_rl.serve.source import Env, FeatureFunction
from roam_rl.spaces import ObservationLayout, SpaceError
from roam_rl.spaces.values import flat_numbers


class Recorder:
    """Raises EnvError. It leaves finding NaN to the caller, who can check many rows at once."""

    def __init__(
        self,
        observations: ObservationLayout,
        quantities: list[Quantity],
        function: FeatureFunction | None,
        blank_info: calls.Info,
    ) -> None:
        """`blank_info` stands in for the keys that a step gives and a reset does not."""
        self._observations = observations
        self._function = (
            None if all(each.in_info or each.place for each in quantities) else function
        )
        self._blank_info = blank_info
        self._spans = []
        self.width = observations.entries
        for quantity in quantities:
            size = math.prod(quantity.shape)
            self._spans.append((quantity, slice(self.width, self.width + size)))
            self.width += size
        first = observations.leaves[0]
        # The shape of an observation that is a whole row as it stands, if any is.
        plain = not quantities and not first.path and first.choices is None
        self.plain_shape = first.shape if plain and len(first.shape) == 1 else None

    def is_plain(self, observations: object, rows: tuple[int, ...]) -> bool:
        """Whether these can be copied into the table, with no look at anything else."""
        return (
            type(observations) is np.ndarray
            and self.plain_shape is not None
            and observations.shape == rows + self.plain_shape
            and observations.dtype.kind == "f"
        )

    def reset(self, env: Env, seed: int, row: Array) -> None:
        self.write_start(env, *calls.reset(env, seed), row)

    def write_start(self, env: Env, observation: Any, info: calls.Info, row: Array) -> None:
        self.write(env, observation, {**self._blank_info, **info}, row, after="reset()")

    def step(self, env: Env, action: object, row: Array) -> tuple[Any, int]:
        """Returns the reward and the Ending."""
        observation, reward, terminated, truncated, info = calls.step(env, action)
        self.write(env, observation, info, row, after="step()")
        return reward, calls.ending(terminated, truncated)

    def write(self, env: Env, observation: Any, info: calls.Info, row: Array, after: str) -> None:
        try:
            self._observations.write(observation, row)
            computed = self._function and calls.features(self._function, env, observation, info)
            for quantity, span in self._spans:
                if quantity.place is not None:
                    value: object = quantity.place(env, observation)
                else:
                    value = quantity.find(info if quantity.in_info else computed)
                if value is None and quantity.in_info and after == "reset()":
                    row[span] = 0  # Only algorithm.count_start reads the start of an episode.
                elif value is None:
                    raise SpaceError(f"{quantity.name} is missing")
                else:
                    row[span] = flat_numbers(value, quantity.shape, quantity.name)
        except SpaceError as error:
            raise EnvError(f"after {after}, {error}") from None
