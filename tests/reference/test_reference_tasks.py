"""The grids' random goals against NumPy's generator, and the robots' against Python's MuJoCo."""

import mujoco
import numpy as np
import pytest
from reference_client import TERMINATED, Envs, OpenEnvs
from reference_mujoco import load_model, random_actions

ANT = load_model("ant")
# Weightless and thrown, an ant comes across its goals without a policy.
THROWN = {"reset_noise": {"velocity": 6}, "cmps": [{"gravity": 0}]}
FLOATING = {"cmps": [{"gravity": 0}]}


def test_random_goals_follow_numpys_generator(open_envs: OpenEnvs) -> None:
    maps = {"north": ["S.", "##"], "west": ["S#", ".#"]}
    cmps = [{"name": name, "map": rows} for name, rows in maps.items()]
    for axis, name in enumerate(maps):
        for number in range(50):
            draws = np.random.RandomState(number).uniform(-1, 1, (100, 2))
            goal = draws[draws[:, axis] < 0][0]
            settings = {"type": "slope-grid", "cmps": cmps, "max_step": 0.07}
            envs = open_envs(settings, 1, f"{name}/goal-{number}")
            states = envs.reset(name)
            while not states.endings[0]:
                states = envs.step(goal - states.observations)
                arrived = np.linalg.norm(goal - states.observations) <= 0.1
                assert (states.rewards[0], states.endings[0]) == (arrived, arrived * TERMINATED)
            envs.close()


def lowest_hip(state: np.ndarray) -> float:
    data = mujoco.MjData(ANT)
    data.qpos = state[: ANT.nq]
    mujoco.mj_kinematics(ANT, data)
    return min(data.joint(f"hip_{leg}").xanchor[2] for leg in range(1, 5))


def stairs_goal(threshold: float):
    settings = THROWN | {"cmps": [{"name": "climb", "stairs": "up", "gravity": 0}]}
    return "ant-stairs", settings, lambda state, _: state[0] >= threshold


TASKS = {
    "escape": ("ant", FLOATING, lambda state, _: lowest_hip(state) >= 0.8),
    "jump": ("ant", THROWN, lambda state, _: state[2] >= 3),
    "navigate": ("ant", THROWN, lambda state, _: state[0] >= 7),
    "navigate-radial": ("ant", THROWN, lambda state, start: np.hypot(*(state - start)[:2]) > 7),
    "up": ("humanoid", FLOATING, lambda state, _: state[2] >= 1),
} | {
    f"climb/goal-{number}": stairs_goal(threshold)
    for number, threshold in enumerate([2.75, 3, 3.25, 3.5, 3.75, 4, 4.25, 4.5])
}


@pytest.mark.parametrize("task", TASKS)
def test_a_robot_is_paid_on_the_step_that_arrives(open_envs: OpenEnvs, task: str) -> None:
    robot, settings, has_arrived = TASKS[task]
    envs = open_envs({"type": robot} | settings, 1, task)
    actions, arrivals = random_actions(envs, 300 if robot == "humanoid" else 60), 0
    for seed in range(100):
        start = envs.reset(first_seed=seed).observations[0]
        for action in actions:
            states = envs.step(action)
            arrived = has_arrived(states.observations[0], start)
            assert (states.rewards[0], states.endings[0]) == (arrived, arrived * TERMINATED)
            if arrived:
                arrivals += 1
                break
        if arrivals == 3:
            break
    assert arrivals == 3


@pytest.mark.parametrize(("robot", "task"), [("ant", "escape"), ("humanoid", "up")])
def test_a_fallen_start_depends_on_the_seed_alone(open_envs, fresh_server, robot, task) -> None:
    together = open_envs({"type": robot}, 3, task).reset().observations
    assert len(np.unique(together, axis=0)) == 3
    alone = Envs(fresh_server, {"type": robot}, 1, task)
    for seed in (2, 1, 0):
        np.testing.assert_array_equal(alone.reset(first_seed=seed).observations[0], together[seed])
    alone.close()
