"""Keeps each decision's noise for as long as its action is held, in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roam_rl.arrays import Array


@dataclass
class _Noise:
    """That of one step's decisions. It waits for the first sample, whose generator draws it."""

    values: Array | None = None


class Decisions:
    """Those in force at one step of n episodes, which need not all date from the same step."""

    def __init__(self, new: Array, before: "Decisions | None") -> None:
        """`new` [n] is true for the episodes that decide at this step."""
        self.new = new
        older = [(its & ~new, noise) for its, noise in before._parts] if before else []
        self._parts: list[tuple[Array, _Noise]] = [
            (its, noise) for its, noise in [*older, (new, _Noise())] if its.any()
        ]

    def noise(self, draw: Callable[[], Array]) -> Array:
        """`draw` gives new noise [..., outputs] for the whole batch."""
        kept: Array = np.zeros((), np.float32)
        for its, noise in self._parts:
            if noise.values is None:
                noise.values = draw()
            kept = np.where(its.reshape(*noise.values.shape[:-1], 1), noise.values, kept)
        return kept
