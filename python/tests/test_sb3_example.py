"""examples/sb3, with the real Stable-Baselines3."""

import importlib
import sys

import gymnasium
import numpy as np
import pytest
import torch
import toy_envs
from acting_envs import Tally
from env_client import ROOT
from numpy.testing import assert_allclose
from policy_files import CATEGORICAL, GAUSSIAN, GRID, traces, write_policy
from small_runs import write_config
from stable_baselines3 import PPO

from roam_rl import load_policy

NESTED = GAUSSIAN | {"observation_width": 15, "outputs": 2}
CONVOLUTION = {"image": [8, 9, 3], "filters": [4], "kernels": [3], "strides": [1], "pools": [2]}
IMAGE = NESTED | {"observation_width": 216, "convolution": CONVOLUTION, "normalised": True}
CASES = {
    "plain": ("nested", NESTED),
    "linear": ("nested", NESTED | {"hidden": []}),
    "normalised": ("nested", NESTED | {"normalised": True}),
    "cells": ("nested", NESTED | traces(**GRID)),
    "image-window": ("image", IMAGE | {"memory": "window", "window": 2}),
    "scaled": ("nested", NESTED | {"action_centre": [0.5, -0.2], "action_reach": [0.1, 3]}),
    "held": ("nested", NESTED | traces() | {"hold": 3, "normalised": True, "clipped": True}),
    "switches": ("switches", CATEGORICAL | {"observation_width": 2, "branches": [2, 2]}),
    "lake": ("lake", CATEGORICAL | {"observation_width": 1, "observation_choices": 16} | traces()),
}


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/sb3")
    return importlib.import_module("roam_to_sb3")


def make_env(observation):
    if observation == "lake":
        return gymnasium.make("FrozenLake-v1")
    if observation == "switches":
        return toy_envs.Sampler(action="switches")
    return toy_envs.Sampler(observation)


def choices(architecture):
    branches = architecture.acting.branches
    return np.ndindex(branches) if branches else range(architecture.outputs)


def assert_same_distributions(example, model, policy, make):
    """Along two episodes of twin environments, of which PPO's is wrapped."""
    env, wrapped = make(), example.PolicyInputs(make(), policy)
    encode = policy.for_spaces(env.observation_space, env.action_space).encode
    env.action_space.seed(0)
    own = policy.architecture
    for seed in range(2):
        episode, seen, shown = policy.start(), env.reset(seed=seed)[0], wrapped.reset(seed=seed)[0]
        for _ in range(8):
            ours = episode.observe(encode(seen))
            with torch.no_grad():
                theirs = model.policy.get_distribution(model.policy.obs_to_tensor(shown)[0])
            if own.gaussian:
                assert_allclose(theirs.distribution.mean[0], ours.outputs, atol=1e-4)
                assert_allclose(theirs.distribution.stddev[0], np.exp(ours.log_std), rtol=1e-5)
            else:
                for choice in choices(own):
                    found = theirs.log_prob(torch.tensor([choice]))
                    assert_allclose(found, ours.log_prob(choice), atol=1e-5)
            action = env.action_space.sample()
            shown, _, *ends, _ = wrapped.step(action)
            if any(ends):
                break
            for _ in range(own.acting.hold - 1):
                episode.observe(encode(env.step(action)[0]))
            seen = env.step(action)[0]


@pytest.mark.parametrize("name", CASES)
def test_ppo_starts_as_the_policy_then_trains_it(example, tmp_path, name):
    observation, architecture = CASES[name]
    policy = load_policy(write_policy(tmp_path, architecture))

    def make():
        return make_env(observation)

    model = example.ppo_from(policy, make, n_envs=2, n_steps=8, batch_size=16, seed=0, device="cpu")
    model.save(tmp_path / "ppo.zip")
    for each in (model, PPO.load(tmp_path / "ppo.zip", device="cpu")):
        assert_same_distributions(example, each, policy, make)
    model.learn(16)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_same_distributions(example, model, policy, make)


def test_a_decision_earns_its_steps_rewards_until_the_episode_ends(example, tmp_path):
    held = CATEGORICAL | {"observation_width": 2, "outputs": 5, "branches": [2, 3], "hold": 3}
    env = example.PolicyInputs(Tally(), load_policy(write_policy(tmp_path, held)))
    env.reset()
    steps = [env.step(np.array(action))[:3] for action in ([0, 2], [1, 0])]
    # The environment's choices start at 1 and -1, and it ends after five steps.
    assert [(seen.tolist(), *rest) for seen, *rest in steps] == [
        ([3, 3], 3, False),
        ([7, 1], 2, True),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"memory": "gru", "gru": 2}, "cannot take a GRU"),
        ({"members": 2}, "one of policy.members"),
        ({"observation_width": 3}, "the policy observes 3 numbers"),
    ],
)
def test_names_what_cannot_be_handed_over(example, tmp_path, change, message):
    policy = load_policy(write_policy(tmp_path, NESTED | change))
    with pytest.raises(ValueError, match=message):
        example.ppo_from(policy, lambda: make_env("nested"))


def test_the_command_takes_a_real_run(example, roam, tmp_path, monkeypatch):
    run = tmp_path / "run"
    policy = {
        "hidden": [8],
        "memory": "traces",
        "normalise": True,
        "hold": 2,
        "scale_actions": True,
    }
    algorithm = {"name": "alpha-ppo", "k": 4}
    config = write_config(tmp_path, {"id": "Pendulum-v1"}, algorithm=algorithm, policy=policy)
    roam("train", config, "--out", run)

    out = tmp_path / "ppo.zip"
    monkeypatch.setattr(sys, "argv", ["", str(run), "Pendulum-v1", "--steps=0", f"--out={out}"])
    example.main()
    model = PPO.load(out, device="cpu")
    assert_same_distributions(
        example, model, load_policy(run), lambda: gymnasium.make("Pendulum-v1")
    )
