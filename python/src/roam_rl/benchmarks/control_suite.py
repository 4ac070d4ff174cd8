"""Tasks of dm_control as the Unsupervised RL Benchmark has them, with flat observations."""

import functools
import os
from typing import Any

import gymnasium
import numpy as np

from roam_rl.arrays import Array

_EPISODE_STEPS = 1000


def load(domain: str, task: str) -> Any:
    os.environ.setdefault("MUJOCO_GL", "disable")  # Or else the import looks for a display.
    from dm_control import suite

    return suite.load(domain, task)


class ControlSuite(gymnasium.Env[Array, Array]):
    """`mass` is a factor on every body's, and leaves the inertias alone, as in PEAC's benchmark."""

    def __init__(self, domain: str, task: str, mass: float = 1) -> None:
        self._env = load(domain, task)
        self._env.physics.model.body_mass[:] *= mass
        width = sum(int(np.prod(each.shape)) for each in self._env.observation_spec().values())
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (width,))
        bounds = self._env.action_spec()
        low, high = (np.asarray(each, np.float32) for each in (bounds.minimum, bounds.maximum))
        self.action_space = gymnasium.spaces.Box(low, high)

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._env.task.random.seed(self.np_random.integers(2**32))
        return _flat(self._env.reset()), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        step = self._env.step(action)
        return _flat(step), step.reward, False, step.last(), {}


def _flat(step: Any) -> Array:
    return np.concatenate([np.ravel(each) for each in step.observation.values()], dtype=np.float32)


def _make(domain: str, task: str, mass: float = 1) -> gymnasium.Env[Array, Array]:
    return gymnasium.wrappers.TimeLimit(ControlSuite(domain, task, mass), _EPISODE_STEPS)


walker_stand = functools.partial(_make, "walker", "stand")
walker_walk = functools.partial(_make, "walker", "walk")
walker_run = functools.partial(_make, "walker", "run")
quadruped_walk = functools.partial(_make, "quadruped", "walk")
