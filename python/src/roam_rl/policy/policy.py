"""A trained policy that acts with NumPy alone."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from roam_rl.arrays import Floats
from roam_rl.policy.architecture import Architecture
from roam_rl.policy.distribution import Distribution
from roam_rl.policy.episode import Episode
from roam_rl.policy.mixture import members_of

if TYPE_CHECKING:
    from gymnasium import Space

    from roam_rl.policy.agent import Agent
    from roam_rl.policy.torch_mixture import TorchMixture
    from roam_rl.policy.torch_policy import TorchPolicy


class Policy:
    """Works on observations and actions as roam sees them; `for_spaces` speaks Gymnasium's.

    An observation is [observation_width], or the environment's image for a convolutional policy,
    or a bare index for one with discrete observations. Leading axes are a batch, and results keep
    them. A wrong shape raises ValueError. All values are in the environment's units.

    A policy with memory or held actions, or a mixture, acts only through `start`.
    """

    def __init__(self, architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
        self.architecture = architecture
        self.tensors = tensors
        # Empty unless this is a mixture.
        self.members: tuple[Policy, ...] = tuple(
            Policy(*member) for member in members_of(architecture, tensors)
        )

    def start(self) -> Episode:
        """A new episode, or batch of them, which carries all that outlasts a step."""
        return Episode(self.architecture, self.tensors, [each.tensors for each in self.members])

    def outputs(self, observation: ArrayLike) -> Floats:
        """The Gaussian's mean, or the logits of the choices: [..., outputs]."""
        return self._distribution(observation).outputs

    def act(
        self,
        observation: ArrayLike,
        deterministic: bool = False,
        rng: np.random.Generator | None = None,
    ) -> Any:
        """A sample, or else the most likely action, shaped as `Distribution.sample` gives it.

        Exploration lies in the noise, so a deterministic policy may hardly move.
        """
        return self._distribution(observation).sample(deterministic, rng)

    def log_prob(self, observation: ArrayLike, action: ArrayLike) -> Any:
        """ln π(action | observation), for actions shaped as `act` returns them."""
        return self._distribution(observation).log_prob(action)

    def for_spaces(self, observation_space: "Space[Any]", action_space: "Space[Any]") -> "Agent":
        """This policy for the Gymnasium environment that it was trained on."""
        # Gymnasium and PyTorch are optional, so they are imported only when they are asked for.
        from roam_rl.policy.agent import Agent

        return Agent(self.architecture, self.start(), observation_space, action_space)

    def to_torch(self) -> "TorchPolicy | TorchMixture":
        """A trainable copy, whose `state_dict` has the names and shapes of the file."""
        from roam_rl.policy.torch_mixture import TorchMixture
        from roam_rl.policy.torch_policy import TorchPolicy

        if self.members:
            return TorchMixture(self.architecture, self.tensors)
        return TorchPolicy(self.architecture, self.tensors)

    def _distribution(self, observation: ArrayLike) -> Distribution:
        if self.architecture.stateful:
            raise ValueError(
                f"this policy {self.architecture.why_stateful}, so it needs an episode: "
                "call policy.start(), then that episode's act() or observe() at each step"
            )
        return self.start().observe(observation)
