"""Drives a Gymnasium environment with a policy, converting as the server did in training."""

from typing import Any

import numpy as np
from gymnasium import Space

from roam_rl.policy.architecture import Architecture
from roam_rl.policy.episode import Episode
from roam_rl.policy.shapes import is_one_observation, observation_shapes
from roam_rl.spaces import ActionLayout, ObservationLayout


class Agent:
    def __init__(
        self,
        architecture: Architecture,
        episode: Episode,
        observation_space: Space[Any],
        action_space: Space[Any],
    ) -> None:
        """Raises ValueError if the spaces do not fit the policy."""
        self._episode = episode
        self._observations = observations = ObservationLayout(observation_space)
        self._actions = actions = ActionLayout(action_space)

        own = architecture
        self._precision = np.float64 if own.origin else np.float32
        observed = (own.observation_width, own.observation_choices)
        is_image = len(observations.shape) > 1 and is_one_observation(own, observations.shape)
        if (observations.width, observations.choices) != observed or (own.image and not is_image):
            takes = observation_shapes(own)[0] if own.image else _values(*observed)
            raise ValueError(f"the policy observes {takes}, which {observation_space} is not")
        branches = own.acting.branches
        given = (own.action_width, 0 if own.gaussian or branches else own.outputs, branches)
        if (actions.width, actions.choices, actions.branches) != given:
            raise ValueError(f"the policy acts with {_values(*given)}, which {action_space} is not")

    def reset(self) -> None:
        """Call whenever the environment is reset: the policy begins a new episode."""
        self._episode.restart()

    def encode(self, observation: object) -> Any:
        """One observation of the environment, as the policy and its torch module take it."""
        entries = np.zeros((1, self._observations.entries), self._precision)
        self._observations.write(observation, entries[0])
        row = self._observations.encode(entries)[0]
        return row[0] if self._observations.choices else row

    def act(
        self,
        observation: object,
        deterministic: bool = False,
        rng: np.random.Generator | None = None,
    ) -> Any:
        """From one observation of the environment to an action within its space."""
        action = self._episode.act(self.encode(observation), deterministic, rng)
        return self._actions.decode(action.reshape(1, -1))[0]


def _values(width: int, choices: int, branches: tuple[int, ...] = ()) -> str:
    if branches:
        return f"choices among {list(branches)}"
    return f"one of {choices} choices" if choices else f"{width} numbers"
