"""The benchmarks' environments and rewards, against dm_control itself."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from roam_rl.benchmarks import control_suite, walker_rewards

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def play(env, steps=300):
    rng = np.random.default_rng(0)
    env.reset(seed=1)
    played = [env.step(rng.uniform(-1, 1, env.action_space.shape))[:2] for _ in range(steps)]
    return map(np.array, zip(*played, strict=True))


@pytest.mark.parametrize("task", ["stand", "walk", "run"])
def test_a_reward_from_observations_is_the_environments(task):
    observations, rewards = play(getattr(control_suite, f"walker_{task}")())
    found = getattr(walker_rewards, task)(SimpleNamespace(next_observations=observations))
    assert np.ptp(rewards) > 0.1
    assert_allclose(found, rewards, atol=1e-5)


def test_a_seed_repeats_and_a_mass_matters():
    usual, heavy = control_suite.walker_walk(), control_suite.walker_walk(mass=1.8)
    first, again, other = (next(play(env, 20)) for env in (usual, usual, heavy))
    assert_array_equal(first, again)
    assert np.abs(first - other).max() > 1
