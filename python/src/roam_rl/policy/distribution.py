"""A policy's distribution over actions, in NumPy."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roam_rl.arrays import Array, Floats
from roam_rl.policy.holding import Decisions
from roam_rl.policy.shapes import as_indices

# Beyond it, float32 has lost what a squashed sample was.
SQUASHED_EDGE = 1 - 1e-6


class Squash(NamedTuple):
    """An action is centre + reach * tanh(sample)."""

    centre: Array
    reach: Array


@dataclass(frozen=True)
class Distribution:
    outputs: Floats  # The Gaussian's mean, or the logits of the choices: [..., outputs].
    log_std: Floats | None  # Of the same shape. None for choices.
    branches: tuple[int, ...] = ()  # If an action is several choices, the outputs of each.
    decisions: Decisions | None = None  # Those in force, if the policy holds its actions.
    squash: Squash | None = None  # With it, `outputs` and `log_std` are from before that.

    @property
    def deciding(self) -> Array:
        """False for the episodes [...] that repeat an earlier step's action."""
        batch = self.outputs.shape[:-1]
        return self.decisions.new.reshape(batch) if self.decisions else np.ones(batch, bool)

    def sample(self, deterministic: bool = False, rng: np.random.Generator | None = None) -> Any:
        """Or else the most likely action: [..., outputs], not clipped, or indices.

        Those are [...] for one choice, and [..., branches] for several. A held action is drawn
        once, and every step of its decision gives it.
        """
        outputs: Array = self.outputs
        if not deterministic:
            noise = self._noise(rng or np.random.default_rng())
            outputs = outputs + (noise if self.log_std is None else np.exp(self.log_std) * noise)
        if self.squash:
            return (self.squash.centre + self.squash.reach * np.tanh(outputs)).astype(np.float32)
        if self.log_std is not None:
            return outputs
        chosen = [logits.argmax(axis=-1) for logits in self._split(outputs)]
        return np.stack(chosen, axis=-1) if self.branches else chosen[0]

    def log_prob(self, action: ArrayLike) -> Any:
        """For actions shaped as `sample` returns them. It is 0 where an action is repeated."""
        outputs, log_std, action = self.outputs, self.log_std, np.asarray(action)
        expected = outputs.shape
        if log_std is None:
            expected = (*expected[:-1], len(self.branches)) if self.branches else expected[:-1]
        if action.shape != expected:
            raise ValueError(f"the action has shape {action.shape}; expected {expected}")
        if log_std is None:
            indices = np.moveaxis(action, -1, 0) if self.branches else [action]
            total = sum(map(_log_share, self._split(outputs), indices))
        else:
            log_slope: Array | float = 0
            if self.squash:
                unit = (action.astype(np.float64) - self.squash.centre) / self.squash.reach
                unit = unit.clip(-SQUASHED_EDGE, SQUASHED_EDGE)
                action, log_slope = np.arctanh(unit), np.log((1 - unit**2) * self.squash.reach)
            scaled = (action - outputs) * np.exp(-log_std)
            total = -(0.5 * scaled**2 + log_std + log_slope + 0.5 * math.log(2 * math.pi)).sum(
                axis=-1
            )
        return np.where(self.deciding, total, 0)[()]

    def _noise(self, rng: np.random.Generator) -> Array:
        def draw() -> Array:
            if self.log_std is None:
                return rng.gumbel(size=self.outputs.shape)
            return rng.standard_normal(self.outputs.shape, np.float32)

        return self.decisions.noise(draw) if self.decisions else draw()

    def _split(self, logits: Array) -> list[Array]:
        return np.split(logits, np.cumsum(self.branches[:-1], dtype=np.int64), axis=-1)


def _log_share(logits: Array, choice: Array) -> Any:
    indices = as_indices(np.asarray(choice), logits.shape[-1], "action")
    chosen = np.take_along_axis(logits, indices[..., None], axis=-1)[..., 0]
    return chosen - np.logaddexp.reduce(logits, axis=-1)
