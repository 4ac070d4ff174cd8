"""Ant and Humanoid against Gymnasium's.

The thesis used version 3 of both, which Gymnasium no longer runs. Version 4 is the same task on
today's MuJoCo bindings.
"""

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.envs.mujoco import MujocoEnv
from reference_client import OpenEnvs
from reference_mujoco import (
    NO_NOISE,
    ROLLOUT_TOLERANCE,
    assert_same_rollouts,
    load_model,
    random_actions,
    simulate,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*is out of date:DeprecationWarning")

# Long enough for the ant to land and hop, and for the humanoid to fall over.
STEPS = {"ant": 50, "humanoid": 80}
each_robot = pytest.mark.parametrize("robot", STEPS)

MODEL_ARRAYS = """
    qpos0 body_parentid body_mass body_inertia body_invweight0
    jnt_type jnt_bodyid jnt_pos jnt_axis jnt_limited jnt_range jnt_stiffness
    dof_damping dof_armature dof_frictionloss
    geom_type geom_bodyid geom_condim geom_margin geom_solref geom_solimp
    actuator_trnid actuator_gear actuator_ctrlrange
""".split()  # noqa: SIM905
MODEL_OPTIONS = ["timestep", "integrator", "solver", "iterations", "cone", "gravity"]


def gymnasium_env(robot: str, **options: float) -> MujocoEnv:
    return gymnasium.make(
        f"{robot.title()}-v4",
        exclude_current_positions_from_observation=False,
        terminate_when_unhealthy=False,
        **options,
    ).unwrapped


@each_robot
def test_model_has_gymnasiums_numbers(robot: str) -> None:
    ours, theirs = load_model(robot), gymnasium_env(robot).model

    def assert_same(actual: np.ndarray, expected: np.ndarray, name: str) -> None:
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12, err_msg=name)

    for name in MODEL_ARRAYS:
        assert_same(getattr(ours, name), getattr(theirs, name), name)
    for name in MODEL_OPTIONS:
        assert_same(getattr(ours.opt, name), getattr(theirs.opt, name), name)
    # Geom 0 is the floor, whose size is only for drawing.
    assert_same(ours.geom_size[1:], theirs.geom_size[1:], "geom_size")
    # No contact has torsional or rolling friction, so only the first coefficient acts.
    assert_same(ours.geom_friction[:, 0], theirs.geom_friction[:, 0], "geom_friction")


@each_robot
def test_actions_have_gymnasiums_bounds(open_envs: OpenEnvs, robot: str) -> None:
    ours, theirs = open_envs({"type": robot}, 1).spec.action, gymnasium_env(robot).action_space
    np.testing.assert_array_equal(ours.low, theirs.low)
    np.testing.assert_array_equal(ours.high, theirs.high)


@each_robot
def test_rollouts_follow_gymnasiums(open_envs: OpenEnvs, robot: str) -> None:
    envs = open_envs({"type": robot, **NO_NOISE}, 4)
    actions = random_actions(envs, STEPS[robot])
    ours = envs.episodes(actions).observations

    env = gymnasium_env(robot, reset_noise_scale=0)
    width = env.model.nq + env.model.nv
    for slot in range(envs.slots):
        theirs = [env.reset(seed=0)[0]]
        steps_in_contact = 0
        for action in actions[:, slot]:
            theirs.append(env.step(action)[0])
            steps_in_contact += env.data.ncon > 0
        assert steps_in_contact >= 5
        # Gymnasium's Humanoid goes on to list inertias and forces.
        assert_same_rollouts(ours[:, slot], np.array(theirs)[:, :width])


def kolmogorov_smirnov(first: np.ndarray, second: np.ndarray) -> float:
    """The largest gap between the distribution functions of two samples of one size."""
    points = np.concatenate([first, second])
    ranks = [np.searchsorted(np.sort(sample), points, "right") for sample in (first, second)]
    return np.abs(ranks[0] - ranks[1]).max() / len(first)


@each_robot
def test_reset_noise_has_gymnasiums_distribution(open_envs: OpenEnvs, robot: str) -> None:
    resets = 1000
    ours = open_envs({"type": robot}, resets).reset().observations.astype(float)
    env = gymnasium_env(robot)
    env.reset(seed=0)
    theirs = np.array([env.reset()[0] for _ in range(resets)])[:, : ours.shape[1]]
    # MuJoCo ignores the length of the quaternion, so it may be reported either way.
    for states in (ours, theirs):
        states[:, 3:7] /= np.linalg.norm(states[:, 3:7], axis=1, keepdims=True)

    def assert_same_distribution(first: np.ndarray, second: np.ndarray, what: str) -> None:
        # Equal distributions exceed this gap with a chance of 1e-5.
        assert kolmogorov_smirnov(first, second) < 2.47 * np.sqrt(2 / len(first)), what

    for index in range(ours.shape[1]):
        assert_same_distribution(ours[:, index], theirs[:, index], f"observation {index}")
    # Pooling gives the power to tell a uniform from a normal of the same variance.
    nq = env.model.nq
    for what, part in {"joints": np.s_[:, 7:nq], "velocities": np.s_[:, nq:]}.items():
        assert_same_distribution(ours[part].ravel(), theirs[part].ravel(), what)
    # The quaternion's w follows from the other three. The rest is independent, to 5 deviations.
    correlations = np.corrcoef(np.delete(ours, 3, axis=1), rowvar=False)
    assert np.abs(np.triu(correlations, 1)).max() < 5 / np.sqrt(resets)


def edited_model(
    robot: str,
    mass: float = 1,
    friction: float = 1,
    damping: float = 1,
    gear: float = 1,
    gravity: float = 1,
) -> mujoco.MjModel:
    """Gymnasium's model, compiled after the edits so that all derived constants follow them."""
    spec = mujoco.MjSpec.from_file(gymnasium_env(robot).fullpath)
    for geom in spec.geoms:
        geom.density *= mass
        geom.friction *= friction
    for joint in spec.joints:
        joint.damping *= damping
    for actuator in spec.actuators:
        actuator.gear *= gear
    spec.option.gravity *= gravity
    return spec.compile()


@each_robot
def test_cmp_factors_act_like_edits_of_the_model(open_envs: OpenEnvs, robot: str) -> None:
    cmps = {
        "heavy": {"mass": 1.5},
        "slippery": {"friction": 0.5},
        "stiff": {"damping": 1.5},
        "weak": {"gear": 0.5},
        "lunar": {"gravity": 0.7},
        "mixed": {"mass": 0.7, "friction": 1.3, "damping": 0.6, "gear": 0.8, "gravity": 1.4},
        "plain": {},
    }
    entries = [{"name": name, **factors} for name, factors in cmps.items()]
    # One stream serves them in turn, so a factor that outlives its episode shows.
    envs = open_envs({"type": robot, "cmps": entries, **NO_NOISE}, 1)
    actions = random_actions(envs, STEPS[robot])
    plain = simulate(edited_model(robot), actions, frame_skip=5)

    for name, factors in cmps.items():
        expected = simulate(edited_model(robot, **factors), actions, frame_skip=5)
        if factors:
            assert np.abs(expected - plain).max() > 100 * ROLLOUT_TOLERANCE, f"{name} is idle"
        assert_same_rollouts(envs.episodes(actions, name).observations, expected)
