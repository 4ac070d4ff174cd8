"""A raft on a pond with a current: a Gymnasium environment of one's own. See raft.yaml."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Vector = NDArray[np.float32]

SECONDS_PER_STEP = 0.1
PICTURE_SIDE = 128


class Raft(gymnasium.Env[Any, Vector]):
    """The pond is the square from -1 to 1. The raft starts in the west, where the current leads."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(self, current: float, drag: float, render_mode: str | None) -> None:
        self.observation_space = spaces.Dict(
            position=spaces.Box(-1, 1, (2,)), velocity=spaces.Box(-np.inf, np.inf, (2,))
        )
        self.action_space = spaces.Box(-1, 1, (2,))
        self.render_mode = render_mode
        self.water_velocity = np.array([-current, 0], np.float32)
        self.drag = drag

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Vector], dict[str, Any]]:
        # All randomness comes from self.np_random, which this seeds. roam relies on that.
        super().reset(seed=seed)
        self.position = self.np_random.uniform((-0.9, -0.1), (-0.7, 0.1)).astype(np.float32)
        self.velocity = np.zeros(2, np.float32)
        return self._observe(), {}

    def step(self, action: Vector) -> tuple[dict[str, Vector], float, bool, bool, dict[str, Any]]:
        force = action + self.drag * (self.water_velocity - self.velocity)
        velocity = self.velocity + SECONDS_PER_STEP * force
        wanted = self.position + SECONDS_PER_STEP * velocity
        self.position = wanted.clip(-1, 1).astype(np.float32)
        self.velocity = np.where(self.position == wanted, velocity, 0).astype(np.float32)
        return self._observe(), 0.0, False, False, {"speed": np.hypot(*self.velocity)}

    def render(self) -> Any:
        x, y = np.meshgrid(np.linspace(-1, 1, PICTURE_SIDE), np.linspace(1, -1, PICTURE_SIDE))
        on_raft = np.hypot(x - self.position[0], y - self.position[1]) < 0.08
        return np.where(on_raft[..., None], (150, 100, 50), (170, 210, 235)).astype(np.uint8)

    def _observe(self) -> dict[str, Vector]:
        return {"position": self.position, "velocity": self.velocity}


def make(current: float = 0, drag: float = 1, render_mode: str | None = None) -> Raft:
    """The factory. A CMP's `kwargs` and `ranges` arrive as its arguments."""
    return Raft(current, drag, render_mode)


def polar(
    env: gymnasium.Env[Any, Any], observation: dict[str, Vector], info: Mapping[str, Any]
) -> dict[str, float]:
    """A feature function, for `feature_function: raft:polar`."""
    x, y = observation["position"]
    return {"radius": np.hypot(x, y), "angle": np.arctan2(y, x)}
