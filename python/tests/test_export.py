"""ONNX models, run by onnxruntime and held to roam's C++."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from env_client import ROOT
from numpy.testing import assert_allclose
from policy_files import ARCHITECTURES, random_observations, roams_log_probs, write_policy
from test_policy_memory import CASES, CLOSE, HELD, MIXTURES

from roam_rl import Distribution, load_policy
from roam_rl.export.onnx_model import export

EVERY = ARCHITECTURES | CASES | HELD | MIXTURES
# Between them they have every kind of input, memory and head.
CHOSEN = [
    "scaled",
    "window-one-hot",
    "traces-normalised",
    "clipped",
    "cells-origin",
    "frames",
    "branches",
    "cells-one-hot",
    "gru-image",
]


def run_steps(file, observations, restarts, **more):
    """The outputs at each step of a batch of episodes. Each of `more` has a value for each."""
    session = onnxruntime.InferenceSession(file)
    shapes = {each.name: each.shape for each in session.get_inputs()}
    names = [each.name for each in session.get_outputs()]
    # Rubbish, which a restart must wipe.
    state = np.ones((observations.shape[1], shapes.get("state", [0, 0])[1]), np.float32)
    for t, (observation, restart) in enumerate(zip(observations, restarts, strict=True)):
        given = {"observation": observation, "state": state, "restart": restart}
        given |= {key: values[t] for key, values in more.items()}
        out = dict(zip(names, session.run(None, {key: given[key] for key in shapes}), strict=True))
        state = out.get("next_state")
        yield out


def metadata(file):
    return {each.key: json.loads(each.value) for each in onnx.load(file).metadata_props}


def play(file, *arguments, **more):
    """The distribution at each step."""
    branches = tuple(metadata(file).get("branches", ()))
    for out in run_steps(file, *arguments, **more):
        yield Distribution(out.get("mean", out.get("logits")), out.get("log_std"), branches)


@pytest.mark.parametrize("name", CHOSEN)
def test_onnxruntime_agrees_with_roam(build_dir, tmp_path, name):
    file, model = write_policy(tmp_path, EVERY[name]), tmp_path / "policy.onnx"
    export(tmp_path, model)
    onnx.checker.check_model(model, full_check=True)
    assert str(ROOT).encode() not in model.read_bytes()
    rng = np.random.default_rng(0)
    for batch in (1, 3):
        observations = random_observations(load_policy(file), 12, batch)
        restarts = np.zeros((12, batch), bool)
        restarts[0] = restarts[7, -1] = True
        steps = list(play(model, observations, restarts))
        actions = np.array([step.sample(rng=rng) for step in steps])
        found = np.array([step.log_prob(each) for step, each in zip(steps, actions, strict=True)])
        for episode in [np.s_[:7, -1], np.s_[7:, -1], np.s_[: 7 if batch == 1 else 12, 0]]:
            played = observations[episode], actions[episode]
            assert_allclose(
                found[episode], roams_log_probs(build_dir, file, *played, tmp_path), **CLOSE
            )


def test_each_episode_of_a_mixture_follows_its_member(tmp_path):
    policy = load_policy(write_policy(tmp_path, EVERY["mixture-gru"]))
    export(tmp_path, tmp_path / "policy.onnx")
    assert metadata(tmp_path / "policy.onnx")["shares"] == policy.tensors["shares"].tolist()

    members, observations = np.array([2, 0, 1, 2]), random_observations(policy, 5, 4)
    restarts = np.repeat(np.arange(5)[:, None] == 0, 4, axis=1)
    episodes = [policy.members[index].start() for index in members]
    steps = play(tmp_path / "policy.onnx", observations, restarts, member=[members] * 5)
    for step, rows in zip(steps, observations, strict=True):
        expected = [episode.observe(row) for episode, row in zip(episodes, rows, strict=True)]
        assert_allclose(step.outputs, [each.outputs for each in expected], **CLOSE)
        assert_allclose(step.log_std, [each.log_std for each in expected], **CLOSE)


@pytest.mark.parametrize("name", ["held-one-hot", "held-branches", "mixture-held"])
def test_a_held_action_is_that_of_its_decisions_noise(tmp_path, name):
    policy, rng = load_policy(write_policy(tmp_path, EVERY[name])), np.random.default_rng(0)
    export(tmp_path, tmp_path / "policy.onnx")
    observations, restarts = random_observations(policy, 12, 4), rng.random((12, 4)) < 0.2
    restarts[0], members = True, np.tile([2, 0, 1, 2], (12, 1))
    noise = rng.normal(size=(12, 4, policy.architecture.outputs)).astype(np.float32)
    given = tmp_path / "policy.onnx", observations, restarts
    steps = list(run_steps(*given, noise=noise, member=members))
    assert steps[0].keys() == {"action", "next_state"}

    for i, member in enumerate(members[0]):
        episode = (policy.members[member] if policy.members else policy).start()
        for t, out in enumerate(steps):
            episode.restart(restarts[t, i])
            step = episode.observe(observations[t, i])
            if step.deciding:
                spread = 1 if step.log_std is None else np.exp(step.log_std)
                noisy = replace(step, outputs=step.outputs + spread * noise[t, i])
            assert_allclose(out["action"][i], noisy.sample(True), strict=True, **CLOSE)


def test_a_squashed_action_is_that_of_its_noise(tmp_path):
    policy = load_policy(write_policy(tmp_path, EVERY["squashed"]))
    export(tmp_path, tmp_path / "policy.onnx")
    observations = random_observations(policy, 1, 4)
    noise = np.random.default_rng(0).normal(size=(1, 4, 3)).astype(np.float32)
    (out,) = run_steps(tmp_path / "policy.onnx", observations, [None], noise=noise)
    step = policy.start().observe(observations[0])
    noisy = replace(step, outputs=step.outputs + np.exp(step.log_std) * noise[0])
    assert out.keys() == {"action"}
    assert_allclose(out["action"], noisy.sample(True), strict=True, **CLOSE)


def test_the_command_replaces_only_its_own_models(tmp_path):
    run, model = ROOT / "tests/data/run-format-1", tmp_path / "policy.onnx"
    export(run, model)

    def command(*words):
        done = subprocess.run(
            [sys.executable, "-m", "roam_rl.export", *words], capture_output=True, text=True
        )
        return done.returncode, done.stdout, done.stderr

    assert command(run, model) == (0, f"{model}\n", "")
    assert list(tmp_path.iterdir()) == [model]
    model.write_text("my notes")
    code, _, complaint = command(run, model)
    assert (code, model.read_text()) == (2, "my notes")
    assert "not a model that roam wrote" in complaint
    with pytest.raises(FileNotFoundError, match="expected a run folder"):
        export(tmp_path / "absent", tmp_path / "other.onnx")
