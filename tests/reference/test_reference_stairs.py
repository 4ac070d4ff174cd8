"""The staircases against their floor plans, and their simulation against Python's MuJoCo."""

from typing import NamedTuple

import mujoco
import numpy as np
import pytest
from reference_client import OpenEnvs
from reference_mujoco import (
    NO_NOISE,
    assert_same_rollouts,
    load_model,
    random_actions,
    simulate,
    starting_data,
)


class Plan(NamedTuple):
    heights: list[float]  # Of the four steps, which start at x = -1 and are 2 deep.
    y_extent: tuple[float, float]
    torso_height: float


PLANS = {
    "down": Plan([8 / 6.3, 8 / 8.9, 0.5, 0], (-1, 5), 2.02),
    "up": Plan([0, 0.5, 8 / 8.9, 8 / 6.3], (-1, 1), 0.75),
}
WALL_HEIGHT = 8
each_staircase = pytest.mark.parametrize("name", PLANS)


@each_staircase
def test_surface_heights_and_walls(name: str) -> None:
    model, plan = load_model(f"stairs-{name}"), PLANS[name]
    data = starting_data(model)
    data.qpos[2] = 100  # Takes the ant out of the rays' way.
    mujoco.mj_forward(model, data)
    ant = model.body("torso").geomadr[0]

    def height_at(x: float, y: float) -> float:
        hit = np.zeros(1, np.int32)
        origin, down = np.array([x, y, 20]), np.array([0, 0, -1.0])
        distance = mujoco.mj_ray(model, data, origin, down, None, True, -1, hit)
        assert model.geom_conaffinity[hit[0]] & model.geom_contype[ant], "the ant would fall in"
        return origin[2] - distance

    # The middle and the corners of every 2 by 2 cell, including the ring of walls.
    offsets = [(0, 0), (-0.99, -0.99), (-0.99, 0.99), (0.99, -0.99), (0.99, 0.99)]
    low, high = plan.y_extent
    for x in range(-2, 9, 2):
        for y in range(low - 1, high + 2, 2):
            expected = plan.heights[x // 2] if -1 < x < 7 and low < y < high else WALL_HEIGHT
            for dx, dy in offsets:
                assert height_at(x + dx, y + dy) == pytest.approx(expected, abs=1e-5), (x, y)


@each_staircase
def test_the_ant_differs_only_in_softer_contacts(name: str) -> None:
    stairs, level = load_model(f"stairs-{name}"), load_model("ant")
    for array in ["body_mass", "jnt_range", "dof_damping", "actuator_gear", "actuator_trnid"]:
        np.testing.assert_array_equal(getattr(stairs, array), getattr(level, array), array)
    assert (stairs.opt.timestep, stairs.opt.integrator) == (0.01, level.opt.integrator)
    assert (stairs.geom_solimp[:, :3] == [0.8, 0.8, 0.01]).all()
    assert (stairs.geom_margin == 0.01).all()


@each_staircase
def test_rollouts_follow_mujocos_and_count_their_steps(open_envs: OpenEnvs, name: str) -> None:
    envs = open_envs({"type": "ant-stairs", **NO_NOISE}, 2)
    actions = random_actions(envs, 30)
    expected = simulate(load_model(f"stairs-{name}"), actions, frame_skip=5)
    # The second episode shows that a reset restarts the count.
    for _ in range(2):
        observations = envs.episodes(actions, name).observations
        assert observations.shape[2] == 30
        np.testing.assert_allclose(observations[0, 0, :3], [0, 0, PLANS[name].torso_height], 1e-6)
        assert_same_rollouts(observations[..., :29], expected)
        for counts in observations[..., 29].T:
            np.testing.assert_allclose(counts, 0.001 * np.arange(31), rtol=1e-6)


@each_staircase
def test_the_start_does_not_throw_the_ant(open_envs: OpenEnvs, name: str) -> None:
    envs = open_envs({"type": "ant-stairs"}, 32)
    heights = envs.episodes(np.zeros((15, envs.slots, 8)), name).observations[..., 2]
    assert np.ptp(heights[0]) > 0.1, "the reset has no noise"
    # From z = 1.5 in Down, the median rise is 1.4.
    assert np.median(heights.max(axis=0) - heights[0]) < 0.2
