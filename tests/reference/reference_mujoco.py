"""What the comparisons of robots share."""

from pathlib import Path

import mujoco
import numpy as np
from reference_client import Envs

MODELS = Path(__file__).parents[2] / "envserver" / "mujoco" / "models"
NO_NOISE = {"reset_noise": {"position": 0, "velocity": 0}}

# The absolute tolerance on every position and velocity of a rollout. Rounding a velocity of 50 to
# float32 costs 2e-6; the rest is for two builds of MuJoCo that round differently.
ROLLOUT_TOLERANCE = 1e-4


def load_model(name: str) -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_path(str(MODELS / f"{name}.xml"))


def starting_data(model: mujoco.MjModel) -> mujoco.MjData:
    data = mujoco.MjData(model)
    key = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "start")
    if key >= 0:
        mujoco.mj_resetDataKeyframe(model, data, key)
    mujoco.mj_forward(model, data)
    return data


def random_actions(envs: Envs, steps: int) -> np.ndarray:
    """Actions [steps, slots, width], a sixth of whose values need clipping."""
    bounds = 1.2 * np.array(envs.spec.action.high)
    shape = (steps, envs.slots, len(bounds))
    return np.random.default_rng(0).uniform(-bounds, bounds, shape).astype(np.float32)


def simulate(model: mujoco.MjModel, controls: np.ndarray, frame_skip: int) -> np.ndarray:
    """Positions and velocities [steps + 1, slots, nq + nv] under controls [steps, slots, nu]."""
    states = np.empty((len(controls) + 1, controls.shape[1], model.nq + model.nv))
    for slot in range(controls.shape[1]):
        data = starting_data(model)
        states[0, slot] = np.concatenate([data.qpos, data.qvel])
        for step, control in enumerate(controls[:, slot], start=1):
            data.ctrl = control
            mujoco.mj_step(model, data, frame_skip)
            states[step, slot] = np.concatenate([data.qpos, data.qvel])
    return states


def assert_same_rollouts(actual: np.ndarray, expected: np.ndarray) -> None:
    np.testing.assert_allclose(actual, expected, rtol=0, atol=ROLLOUT_TOLERANCE)
