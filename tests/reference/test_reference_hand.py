"""The hand against the figures of gym's HandReach, and its simulation against Python's MuJoCo."""

import mujoco
import numpy as np
from reference_client import OpenEnvs
from reference_mujoco import (
    assert_same_rollouts,
    load_model,
    random_actions,
    simulate,
    starting_data,
)

DIGITS = ["index", "middle", "ring", "little", "thumb"]
FRAME_SKIP = 20

FINGER_RANGES = [(-0.349, 0.349), (0, 1.571), (0, 1.571), (0, 1.571)]
RANGES = [
    *[(-0.489, 0.14), (-0.698, 0.489)],
    *FINGER_RANGES * 3,
    *[(0, 0.785), *FINGER_RANGES],
    *[(-1.047, 1.047), (0, 1.222), (-0.209, 0.209), (-0.524, 0.524), (-1.571, 0)],
]
RESET_ANGLES = [
    *[-0.1651, -0.3197],
    *[0.1434, 0.3203, 0.7126, 0.6705],
    *[0.0002, 0.3153, 0.7660, 0.7323],
    *[0.0004, 0.3674, 0.7120, 0.6699],
    *[0.0525, -0.1362, 0.3987, 0.7416, 0.7041],
    *[0.0037, 0.5506, -0.0145, -0.0015, -0.7895],
]
FINGER_TORQUES = [0.9, 0.9, 0.7245]
TORQUES = [4.785, 2.175, *FINGER_TORQUES * 3, 0.9, *FINGER_TORQUES, 2.3722, 1.45, 0.99, 0.99, 0.81]
DISTAL_JOINTS = np.array([5, 9, 13, 18])
DRIVEN_JOINTS = np.delete(np.arange(24), DISTAL_JOINTS)


def fingertips(model: mujoco.MjModel, angles: np.ndarray) -> np.ndarray:
    data = mujoco.MjData(model)
    data.qpos = angles
    mujoco.mj_kinematics(model, data)
    return np.array([data.site(f"{digit}_tip").xpos for digit in DIGITS])


def test_joints_and_servos() -> None:
    model = load_model("hand")
    np.testing.assert_allclose(model.jnt_range, RANGES)
    np.testing.assert_allclose(model.dof_damping, [0.5] * 2 + [0.1] * 22)
    np.testing.assert_allclose(model.dof_armature, [0.005] * 2 + [0.001] * 22)
    np.testing.assert_allclose(model.dof_frictionloss, 0.001)
    np.testing.assert_array_equal(model.actuator_trnid[:, 0], DRIVEN_JOINTS)
    np.testing.assert_allclose(model.actuator_ctrlrange, model.jnt_range[DRIVEN_JOINTS], atol=1e-12)
    np.testing.assert_allclose(model.actuator_gainprm[:, 0], [5] * 2 + [1] * 18)
    np.testing.assert_allclose(model.actuator_forcerange, np.outer(TORQUES, [-1, 1]))


def test_only_eighteen_pairs_collide_and_without_friction() -> None:
    model = load_model("hand")
    pairs = {frozenset(pair) for pair in zip(model.pair_geom1, model.pair_geom2, strict=True)}
    assert len(pairs) == model.npair == 18
    assert (model.pair_dim == 1).all()
    assert not model.geom_contype.any()
    assert starting_data(model).ncon == 0


def test_fingertips_of_the_flat_hand() -> None:
    # In the palm's frame: a knuckle plus the links, which for the thumb are turned about y.
    finger, thumb = 0.045 + 0.025 + 0.026, 0.038 + 0.032 + 0.0275
    x, y, z = np.transpose(
        [
            (0.033, 0, 0.095 + finger),
            (0.011, 0, 0.099 + finger),
            (-0.011, 0, 0.095 + finger),
            (-0.034, 0, 0.088 + finger),
            (0.034 + thumb * np.sin(0.785), -0.009, 0.029 + thumb * np.cos(0.785)),
        ]
    )
    expected = np.transpose([1 - x, 0.994 - 0.034 - z, 0.14 - y])
    np.testing.assert_allclose(fingertips(load_model("hand"), np.zeros(24)), expected, atol=1e-9)


def test_every_episode_starts_at_rest_in_one_pose(open_envs: OpenEnvs) -> None:
    envs = open_envs({"type": "hand-reach"}, 3)
    assert envs.spec.observation.shape == [63]
    assert (envs.spec.action.low, envs.spec.action.high) == ([-1] * 20, [1] * 20)
    for observation in envs.reset().observations:
        np.testing.assert_array_equal(observation[:48], np.float32(RESET_ANGLES + [0] * 24))


def test_rollouts_follow_mujocos(open_envs: OpenEnvs) -> None:
    envs, model = open_envs({"type": "hand-reach"}, 2), load_model("hand")
    actions = random_actions(envs, 50)
    observations = envs.episodes(actions).observations

    low, high = np.array(RANGES)[DRIVEN_JOINTS].T
    targets = (low + high) / 2 + actions.clip(-1, 1) * (high - low) / 2
    assert_same_rollouts(observations[..., :48], simulate(model, targets, FRAME_SKIP))
    # The tips must be those of the reported angles, not of the substep before.
    for observation in observations.reshape(-1, 63):
        expected = fingertips(model, observation[:24]).ravel()
        np.testing.assert_allclose(observation[48:], expected, rtol=0, atol=1e-6)


def test_distal_joints_follow_the_middle_ones(open_envs: OpenEnvs) -> None:
    envs = open_envs({"type": "hand-reach"}, 1)
    # Holding each action lets the fingers sweep their ranges.
    angles = envs.episodes(random_actions(envs, 20).repeat(10, axis=0)).observations[:, 0, :24]
    distal, middle = angles[:, DISTAL_JOINTS], angles[:, DISTAL_JOINTS - 1]
    assert (np.ptp(distal, axis=0) > 1).all()
    # The slack is 0.001. MuJoCo's limits are soft, and a fast finger overshoots for a moment.
    stretch = np.abs(0.00705 * distal - 0.00805 * middle)
    assert np.median(stretch) < 0.0011
    assert stretch.max() < 0.0025
