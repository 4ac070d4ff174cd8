"""A trained policy that acts with NumPy alone."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from roam_rl.arrays import Array, Floats
from roam_rl.policy.architecture import Architecture
from roam_rl.policy.network import forward

if TYPE_CHECKING:
    from gymnasium import Space

    from roam_rl.policy.agent import Agent
    from roam_rl.policy.torch_policy import TorchPolicy


class Policy:
    """Works on observations and actions as roam sees them; `for_spaces` speaks Gymnasium's.

    An observation is [observation_width], or [height, width, channels] for a convolutional policy,
    or a bare index for one with discrete observations. Leading axes are a batch, and results keep
    them. A wrong shape raises ValueError.
    """

    def __init__(self, architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
        self.architecture = architecture
        self.tensors = tensors

    def outputs(self, observation: ArrayLike) -> Floats:
        """The Gaussian's mean, or the logits of the choices: [..., outputs]."""
        rows, batch = self._rows(np.asarray(observation, np.float32))
        outputs = forward(self.architecture, self.tensors, rows)
        return outputs.reshape(*batch, self.architecture.outputs)

    def act(
        self,
        observation: ArrayLike,
        deterministic: bool = False,
        rng: np.random.Generator | None = None,
    ) -> Any:
        """A sample, or else the most likely action: [..., outputs], not clipped, or indices [...].

        Exploration lies in the noise, so a deterministic policy may hardly move.
        """
        outputs: Array = self.outputs(observation)
        if not deterministic:
            rng = rng or np.random.default_rng()
            if self.architecture.gaussian:
                noise = rng.standard_normal(outputs.shape, np.float32)
                outputs = outputs + np.exp(self.tensors["log_std"]) * noise
            else:
                outputs = outputs + rng.gumbel(size=outputs.shape)
        return outputs if self.architecture.gaussian else outputs.argmax(axis=-1)

    def log_prob(self, observation: ArrayLike, action: ArrayLike) -> Any:
        """ln π(action | observation), for actions shaped as `act` returns them."""
        outputs, action = self.outputs(observation), np.asarray(action)
        expected = outputs.shape if self.architecture.gaussian else outputs.shape[:-1]
        if action.shape != expected:
            raise ValueError(f"the action has shape {action.shape}; expected {expected}")
        if self.architecture.gaussian:
            log_std = self.tensors["log_std"]
            scaled = (action - outputs) * np.exp(-log_std)
            return -(0.5 * scaled**2 + log_std + 0.5 * math.log(2 * math.pi)).sum(axis=-1)
        indices = _indices(action, self.architecture.outputs, "action")
        chosen = np.take_along_axis(outputs, indices[..., None], axis=-1)[..., 0]
        return chosen - np.logaddexp.reduce(outputs, axis=-1)

    def for_spaces(self, observation_space: "Space[Any]", action_space: "Space[Any]") -> "Agent":
        """This policy for the Gymnasium environment that it was trained on."""
        from roam_rl.policy.agent import Agent

        return Agent(self, observation_space, action_space)

    def to_torch(self) -> "TorchPolicy":
        """A trainable copy, whose `state_dict` has the names and shapes of the file."""
        from roam_rl.policy.torch_policy import TorchPolicy

        return TorchPolicy(self.architecture, self.tensors)

    def _rows(self, observation: Floats) -> tuple[Floats, tuple[int, ...]]:
        """The observations as [n, observation_width], and the shape of the batch."""
        width, image = self.architecture.observation_width, self.architecture.image
        if choices := self.architecture.observation_choices:
            _indices(observation, choices, "observation")
            return observation.reshape(-1, 1), observation.shape
        for shape in filter(None, (image, (width,))):
            if observation.shape[-len(shape) :] == shape:
                return observation.reshape(-1, width), observation.shape[: -len(shape)]
        expected = f"{image} or ({width},)" if image else f"({width},)"
        raise ValueError(
            f"the observation has shape {observation.shape}; expected it to end in {expected}"
        )


def _indices(values: Array, choices: int, what: str) -> Array:
    valid = (values >= 0) & (values < choices) & (values == np.floor(values))
    if not valid.all():
        raise ValueError(f"an {what} is {values[~valid][0]}; expected one from 0 to {choices - 1}")
    return values.astype(np.int64)
