"""From observations to a network's inputs, in NumPy: all that is not trained."""

from collections.abc import Mapping

import numpy as np

from roam_rl.arrays import Array, Floats
from roam_rl.policy.architecture import NORMALISED_LIMIT, Architecture
from roam_rl.policy.memory import Grid


class Inputs:
    """Carries the window or the traces of a batch of episodes."""

    def __init__(self, architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
        self._architecture, self._tensors = architecture, tensors
        self._decays = np.array(architecture.memory.decays, np.float32)[:, None]
        self._past: Array = np.zeros((), np.float32)  # [n, lags or decays, width] after a step.

    def next(self, rows: Floats, fresh: Array) -> Floats:
        """Takes a step: from [n, observation_width] to the encoded observation, then its memory.

        `fresh` [n] is true where an episode begins, as all do on the first call.
        """
        own, memory = self._architecture, self._architecture.memory
        x = _one_hot(rows[:, 0], own.observation_choices) if own.observation_choices else rows
        if own.normalised:
            x = (x - self._tensors["observation.mean"]) * self._tensors["observation.scale"]
            x = x.clip(-NORMALISED_LIMIT, NORMALISED_LIMIT)
        if not own.remembered_inputs:
            return x

        fresh, now = fresh[:, None, None], x[:, None]
        if memory.over_cells:
            visit = _visit(rows, memory.grid)[:, None] if memory.grid else now
            self._past = self._decays * np.where(fresh, np.float32(0), self._past) + visit
            recalled = np.log1p(self._past)
        else:
            padding = now.repeat(memory.window or len(memory.decays), axis=1)
            recalled = np.where(fresh, padding, self._past)
            if memory.window:
                self._past = np.concatenate([now, recalled[:, :-1]], axis=1)
            else:
                self._past = self._decays * recalled + (1 - self._decays) * now
        return np.concatenate([x, recalled.reshape(len(x), own.remembered_inputs)], axis=1)


def _visit(rows: Floats, grid: Grid) -> Floats:
    low, high = np.array(grid.low), np.array(grid.high)
    bins = np.floor((rows[:, grid.axes] - low) / (high - low) * grid.bins).clip(0, grid.bins - 1)
    return _one_hot(bins @ grid.bins ** np.arange(len(grid.axes))[::-1], grid.cells)


def _one_hot(indices: Array, choices: int) -> Floats:
    return np.asarray(indices[:, None] == np.arange(choices), np.float32)
