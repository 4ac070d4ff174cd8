"""The policy files of real runs, read by roam_rl and by roam."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from policy_files import random_observations, roams_log_probs
from small_runs import small_preset

from roam_rl import load_policy

PPO = {"name": "alpha-ppo", "k": 4}
CELLS = {"over": "cells", "decays": [0.5, 1], "bins": 4}


@pytest.mark.parametrize(
    ("preset", "policy"),
    [
        ("slope", {"memory": "window", "window": 2}),
        ("slope", {"memory": "traces", "normalise": True}),
        ("mountain-car", {"memory": "traces", "traces": CELLS, "normalise": True}),
        ("minigrid", {"memory": "gru", "gru": 5}),
    ],
    ids=["window", "traces", "cells", "gru"],
)
def test_both_give_the_same_log_probs(roam, build_dir, tmp_path, preset, policy):
    config = small_preset(tmp_path, preset, algorithm=PPO, policy=policy)
    roam("train", config, "--out", tmp_path / "run")
    loaded, rng = load_policy(tmp_path / "run"), np.random.default_rng(0)
    assert loaded.architecture.memory.kind == policy["memory"]
    if "normalise" in policy:
        assert (loaded.tensors["observation.scale"] != 1).all()

    observations, episode = random_observations(loaded, 20), loaded.start()
    steps = [episode.observe(each) for each in observations]
    actions = [step.sample(rng=rng) for step in steps]
    file = tmp_path / "run/policy.safetensors"
    expected = roams_log_probs(build_dir, file, observations, actions, tmp_path)
    found = [step.log_prob(action) for step, action in zip(steps, actions, strict=True)]
    assert_allclose(found, expected, rtol=0, atol=2e-5)


def test_maxent_writes_a_mixture(roam, tmp_path):
    algorithm = {"name": "maxent", "member_epochs": 1}
    config = small_preset(tmp_path, "mountain-car", epochs=5, algorithm=algorithm)
    roam("train", config, "--out", tmp_path / "run")
    policy = load_policy(tmp_path / "run")
    assert len(policy.members) > 1

    episodes, observations = policy.start(), random_observations(policy, 500)
    outputs = episodes.observe(observations, np.random.default_rng(0)).outputs
    each = np.array([member.outputs(observations) for member in policy.members])
    assert len(set(episodes.member)) > 1
    assert_allclose(outputs, each[episodes.member, range(500)], atol=1e-6)
