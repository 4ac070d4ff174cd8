"""A policy's distribution over actions, in NumPy."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from roam_rl.arrays import Array, Floats
from roam_rl.policy.shapes import as_indices


@dataclass(frozen=True)
class Distribution:
    outputs: Floats  # The Gaussian's mean, or the logits of the choices: [..., outputs].
    log_std: Floats | None  # Of the same shape. None for choices.

    def sample(self, deterministic: bool = False, rng: np.random.Generator | None = None) -> Any:
        """Or else the most likely action: [..., outputs], not clipped, or indices [...]."""
        outputs: Array = self.outputs
        if not deterministic:
            rng = rng or np.random.default_rng()
            if self.log_std is None:
                outputs = outputs + rng.gumbel(size=outputs.shape)
            else:
                noise = rng.standard_normal(outputs.shape, np.float32)
                outputs = outputs + np.exp(self.log_std) * noise
        return outputs.argmax(axis=-1) if self.log_std is None else outputs

    def log_prob(self, action: ArrayLike) -> Any:
        """For actions shaped as `sample` returns them."""
        outputs, log_std, action = self.outputs, self.log_std, np.asarray(action)
        expected = outputs.shape[:-1] if log_std is None else outputs.shape
        if action.shape != expected:
            raise ValueError(f"the action has shape {action.shape}; expected {expected}")
        if log_std is not None:
            scaled = (action - outputs) * np.exp(-log_std)
            return -(0.5 * scaled**2 + log_std + 0.5 * math.log(2 * math.pi)).sum(axis=-1)
        indices = as_indices(action, outputs.shape[-1], "action")
        chosen = np.take_along_axis(outputs, indices[..., None], axis=-1)[..., 0]
        return chosen - np.logaddexp.reduce(outputs, axis=-1)
