"""MountainCar against Gymnasium's continuous one, which has a goal where ours has a wall."""

import gymnasium
import numpy as np
from reference_client import OpenEnvs

WALL = np.float32(0.45)
LEFT_END = np.float32(-1.2)
# Gymnasium rounds its state to float32 at every step, and roam does not.
TOLERANCE = 1e-5


def test_rollouts_follow_gymnasiums_up_to_the_wall(open_envs: OpenEnvs) -> None:
    envs = open_envs({"type": "mountain-car"}, 8)
    rng = np.random.default_rng(0)
    states = [envs.reset().observations]
    actions = []
    for _ in range(250):
        # Pushing along the velocity swings the car over the whole track.
        actions.append(rng.normal(np.sign(states[-1][:, 1:]), 0.6).astype(np.float32))
        states.append(envs.step(actions[-1]).observations)
    ours, pushes = np.stack(states, axis=1), np.stack(actions, axis=1)

    env = gymnasium.make("MountainCarContinuous-v0").unwrapped
    reached_left_end = False
    for episode, episode_pushes in zip(ours, pushes, strict=True):
        env.state = episode[0]
        for state, push in zip(episode[1:], episode_pushes, strict=True):
            theirs = env.step(push)[0]
            if theirs[0] > WALL:
                np.testing.assert_array_equal(state, [WALL, 0])
                break
            np.testing.assert_allclose(state, theirs, rtol=0, atol=TOLERANCE)
            reached_left_end |= theirs[0] == LEFT_END
        else:
            raise AssertionError("the car never reached the wall")
    assert reached_left_end
