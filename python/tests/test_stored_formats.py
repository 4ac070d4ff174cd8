"""Policies, datasets and runs as an earlier release wrote them."""

import json
import shutil

import numpy as np
import pytest
from env_client import ROOT
from numpy.testing import assert_allclose
from policy_files import roams_log_probs

from roam_rl import load_dataset, load_policy

DATA = ROOT / "tests/data"
POLICIES = DATA / "policy-format-1"
EPISODE = json.loads((POLICIES / "episode.json").read_text())


def actions_for(policy):
    return np.array(EPISODE["actions"])[:, : policy.architecture.outputs]


@pytest.mark.parametrize("name", ["window", "traces", "cells", "gru"])
def test_a_policy_with_memory_acts_as_it_did(build_dir, tmp_path, name):
    file, observations = POLICIES / f"{name}.safetensors", EPISODE["observations"]
    policy = load_policy(file)
    episode, actions = policy.start(), actions_for(policy)
    in_python = [episode.observe(o).log_prob(a) for o, a in zip(observations, actions, strict=True)]
    in_roam = roams_log_probs(build_dir, file, observations, actions, tmp_path)
    assert_allclose([in_python, in_roam], [EPISODE[name]] * 2, rtol=1e-5)


def test_a_mixture_keeps_its_members_and_roam_plays_it(roam, tmp_path):
    policy = load_policy(POLICIES / "mixture.safetensors")
    assert_allclose(policy.tensors["shares"], [1 / 3] * 3)
    found = policy.members[2].log_prob(EPISODE["observations"], actions_for(policy))
    assert_allclose(found, EPISODE["mixture"], rtol=1e-5)

    run = shutil.copytree(DATA / "sweep-format-1/pretrain/car/seed-0", tmp_path / "run")
    shutil.copy(POLICIES / "mixture.safetensors", run / "policy.safetensors")
    roam("collect", run, "--episodes", 3, "--out", tmp_path / "data")
    assert [len(episode.actions) for episode in load_dataset(tmp_path / "data")] == [20] * 3


def test_a_dataset_holds_mountain_cars_transitions():
    dataset = load_dataset(DATA / "dataset-format-1")
    assert (len(dataset), dataset.features) == (2, ["position", "velocity"])
    assert dataset.cmps == {"default": ["power", "gravity"]}
    for episode in dataset:
        (position, velocity), (power, gravity) = episode.observations.T, episode.cmp_parameters
        push = power * episode.actions[:, 0] - gravity * np.cos(3 * position[:-1])
        assert_allclose(np.diff(velocity), push, atol=1e-7)
        assert (len(position), episode.terminated) == (6, False)


@pytest.mark.parametrize(
    "name", ["gymnasium-format-1", "mjcf-format-1", "run-format-2", "replay-format-2"]
)
def test_a_run_plays_as_it_did_and_resumes(roam, tmp_path, name):
    run = shutil.copytree(DATA / name, tmp_path / "run")
    roam("collect", run, "--episodes", 1, "--out", tmp_path / "data")
    (played,), (stored,) = load_dataset(tmp_path / "data"), load_dataset(run / "episode")
    for part in ("observations", "actions", "features"):
        assert_allclose(getattr(played, part), getattr(stored, part), atol=1e-4)

    before = (run / "metrics.jsonl").read_text().splitlines()
    roam("train", run / "config.yaml", "--epochs", len(before) + 1, "--out", run)
    after = (run / "metrics.jsonl").read_text().splitlines()
    assert after[:-1] == before


def test_a_replay_is_a_dataset_whole():
    episodes = list(load_dataset(DATA / "replay-format-2"))
    assert [len(episode.actions) for episode in episodes] == [10] * 4
    for episode in episodes:
        moves = np.diff(episode.observations, axis=0)
        assert (np.abs(moves) <= np.abs(episode.actions) + 0.03).all()
        assert moves.any()
