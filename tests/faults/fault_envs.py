"""A Gymnasium environment that a test can stall inside a step."""

import os
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Drifter(gymnasium.Env):
    """If the file that TRAP names appears, one step takes it and sleeps for the seconds in it.

    If the file that POISON names exists, every episode raises on its tenth step.
    These are not settings, so the run is the same with and without them.
    """

    observation_space = spaces.Box(-1, 1, (2,))
    action_space = spaces.Box(-0.1, 0.1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.position = 0, self.np_random.uniform(-0.1, 0.1, 2)
        return self.position.astype(np.float32), {}

    def step(self, action):
        self.steps += 1
        # Later than any step of the trial with which a server checks its settings.
        if self.steps == 10:
            spring_traps()
        self.position = (self.position + action).clip(-1, 1)
        return self.position.astype(np.float32), 0.0, False, False, {}


def spring_traps():
    if (poison := os.getenv("POISON")) and Path(poison).exists():
        raise ValueError("the rudder broke")
    if (trap := os.getenv("TRAP")) and Path(trap).exists():
        seconds = float(Path(trap).read_text())
        Path(trap).unlink()
        time.sleep(seconds)
