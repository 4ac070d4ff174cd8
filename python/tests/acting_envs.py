"""Environments whose spaces a policy must take in their own terms."""

import gymnasium
import numpy as np
from gymnasium import spaces

ACTIONS = {
    "box": spaces.Box(np.float32([10, -0.1]), np.float32([30, 0.1])),
    "dials": spaces.MultiDiscrete([2, 3], start=[1, -1]),
    "switches": spaces.MultiBinary(3),
}
FAR = np.array([450_000.0, 5_400_000.0])


class Tally(gymnasium.Env):
    """Observes the sum of its actions, and pays 1 for each of its five steps."""

    observation_space = spaces.Box(-99, 99, (2,))
    action_space = ACTIONS["dials"]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.total = 0, np.zeros(2, np.float32)
        return self.total, {}

    def step(self, action):
        self.steps, self.total = self.steps + 1, self.total + np.float32(action)
        return self.total, 1.0, self.steps == 5, False, {}


class Static(gymnasium.Env):
    """Observes noise in any shape, or two numbers that stay near `FAR`. It ends by chance."""

    def __init__(self, shape=None, action="box"):
        self.action_space = ACTIONS[action]
        self.centre = FAR if shape is None else np.full(shape, 127.5, np.float32)
        self.spread = 0.1 if shape is None else 127.5
        bounds = self.centre - self.spread, self.centre + self.spread
        self.observation_space = spaces.Box(*bounds, dtype=self.centre.dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        assert action in self.action_space
        return self.observe(), 0.0, self.np_random.random() < 0.1, False, {}

    def observe(self):
        noise = self.np_random.uniform(-self.spread, self.spread, self.centre.shape)
        return (self.centre + noise).astype(self.centre.dtype)
