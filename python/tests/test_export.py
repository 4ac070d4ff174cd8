"""ONNX models, run by onnxruntime and held to roam's C++."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from env_client import ROOT
from numpy.testing import assert_allclose
from policy_files import ARCHITECTURES, random_observations, roams_log_probs, write_policy
from test_policy_memory import CASES, CLOSE, MIXTURES

from roam_rl import Distribution, load_policy
from roam_rl.export.onnx_model import export

EVERY = ARCHITECTURES | CASES | MIXTURES
# Between them they have every kind of input, memory and head.
CHOSEN = [
    "gaussian",
    "window-one-hot",
    "traces-normalised",
    "cells-normalised",
    "cells-one-hot",
    "gru-image",
]


def play(file, observations, restarts, **more):
    """The distribution at each step of a batch of episodes."""
    session = onnxruntime.InferenceSession(file)
    shapes = {each.name: each.shape for each in session.get_inputs()}
    names = [each.name for each in session.get_outputs()]
    # Rubbish, which a restart must wipe.
    state = np.ones((observations.shape[1], shapes.get("state", [0, 0])[1]), np.float32)
    for observation, restart in zip(observations, restarts, strict=True):
        given = {"observation": observation, "state": state, "restart": restart} | more
        out = dict(zip(names, session.run(None, {key: given[key] for key in shapes}), strict=True))
        state = out.get("next_state")
        yield Distribution(out.get("mean", out.get("logits")), out.get("log_std"))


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
    stored = {each.key: each.value for each in onnx.load(tmp_path / "policy.onnx").metadata_props}
    assert json.loads(stored["shares"]) == policy.tensors["shares"].tolist()

    members, observations = np.array([2, 0, 1, 2]), random_observations(policy, 5, 4)
    restarts = np.repeat(np.arange(5)[:, None] == 0, 4, axis=1)
    episodes = [policy.members[index].start() for index in members]
    steps = play(tmp_path / "policy.onnx", observations, restarts, member=members)
    for step, rows in zip(steps, observations, strict=True):
        expected = [episode.observe(row) for episode, row in zip(episodes, rows, strict=True)]
        assert_allclose(step.outputs, [each.outputs for each in expected], **CLOSE)
        assert_allclose(step.log_std, [each.log_std for each in expected], **CLOSE)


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
