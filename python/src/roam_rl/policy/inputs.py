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

    def next(self, observations: Array, fresh: Array, deciding: Array | None = None) -> Floats:
        """Takes a step: from [n, observation_width] to the encoded observation, memory and waves.

        `fresh` [n] is true where an episode begins, as all do on the first call. The memory stands
        still where `deciding` [n] is false.
        """
        own = self._architecture
        rows = np.asarray(
            observations - np.array(own.origin) if own.origin else observations, np.float32
        )
        x = self._encode(rows)
        angles = [x * np.float32(2**octave) for octave in range(own.octaves)]
        waves = [wave(angle) for wave in (np.sin, np.cos) for angle in angles]
        if not own.remembered_inputs:
            return np.hstack([x, *waves])
        recalled, past = self._recall(rows, x[:, None], fresh[:, None, None])
        self._past = (
            past if deciding is None else np.where(deciding[:, None, None], past, self._past)
        )
        return np.hstack([x, recalled.reshape(len(x), own.remembered_inputs), *waves])

    def _encode(self, rows: Floats) -> Floats:
        own, tensors = self._architecture, self._tensors
        if own.observation_choices:
            return _one_hot(rows[:, 0], own.observation_choices)
        if not own.normalised:
            return rows * np.float32(own.input_scale)
        if own.clipped:
            rows = rows.clip(tensors["observation.low"], tensors["observation.high"])
        x = (rows - tensors["observation.mean"]) * tensors["observation.scale"]
        return x.clip(-NORMALISED_LIMIT, NORMALISED_LIMIT)

    def _recall(self, rows: Floats, now: Floats, fresh: Array) -> tuple[Array, Array]:
        """What this step recalls, and the past of the next."""
        memory = self._architecture.memory
        if memory.over_cells:
            visit = _visit(rows, memory.grid)[:, None] if memory.grid else now
            past = self._decays * np.where(fresh, np.float32(0), self._past) + visit
            return np.log1p(past), past
        padding = now.repeat(memory.window or len(memory.decays), axis=1)
        recalled = np.where(fresh, padding, self._past)
        if memory.window:
            return recalled, np.concatenate([now, recalled[:, :-1]], axis=1)
        return recalled, self._decays * recalled + (1 - self._decays) * now


def _visit(rows: Floats, grid: Grid) -> Floats:
    low, high = np.array(grid.low), np.array(grid.high)
    bins = np.floor((rows[:, grid.axes] - low) / (high - low) * grid.bins).clip(0, grid.bins - 1)
    return _one_hot(bins @ grid.bins ** np.arange(len(grid.axes))[::-1], grid.cells)


def _one_hot(indices: Array, choices: int) -> Floats:
    return np.asarray(indices[:, None] == np.arange(choices), np.float32)
