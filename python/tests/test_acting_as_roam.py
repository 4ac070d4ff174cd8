"""From real runs to the actions that `roam collect` took, in each way that Python has to act."""

import shutil

import minari
import numpy as np
import onnxruntime
import pytest
import torch
from acting_envs import FAR, Static
from env_client import TESTS
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from small_runs import write_config

from roam_rl import load_dataset, load_policy
from roam_rl.export.onnx_model import export
from roam_rl.minari import convert
from roam_rl.spaces import ActionLayout

# The environment's arguments, and the policy's keys. The defaults choose the rest.
CASES = {
    "far": ({}, {"hold": 3, "memory": "gru", "gru": 4}),
    "dials": ({"shape": [3], "action": "dials"}, {"hold": 2, "memory": "traces"}),
    "channels-first": ({"shape": [3, 16, 12], "action": "switches"}, {"hold": 1}),
    "grey": ({"shape": [16, 12]}, {"hold": 1}),
    "frames": ({"shape": [4, 16, 12, 3]}, {"hold": 2}),
}


def make_certain(file):
    """Takes the chance out of a policy, and makes its actions depend plainly on what it sees."""
    with safe_open(file, "numpy") as stored:
        metadata, tensors = stored.metadata(), load_file(file)
    weight = np.random.default_rng(0).normal(size=tensors["layers.1.weight"].shape)
    if "log_std" in tensors:
        tensors["log_std"][:] = -20
    tensors["layers.1.weight"][:] = weight * (0.2 if "log_std" in tensors else 1e6)
    save_file(tensors, file, metadata)


@pytest.fixture(scope="module", params=CASES)
def case(request, roam, tmp_path_factory):
    """A folder with a run and its dataset, and the environment."""
    folder, (kwargs, policy) = tmp_path_factory.mktemp(request.param), CASES[request.param]
    shutil.copy(TESTS / "acting_envs.py", folder)
    env, policy = {"id": "acting_envs:Static", "kwargs": kwargs}, policy | {"hidden": [16]}
    algorithm = {"name": "alpha-ppo", "k": 4}
    config = write_config(
        folder, env, choose_defaults=True, epochs=1, algorithm=algorithm, policy=policy
    )
    roam("train", config, "--out", folder / "run")
    make_certain(folder / "run/policy.safetensors")
    roam("collect", folder / "run", "--episodes", 20, "--out", folder / "data")
    return folder, Static(**kwargs)


def assert_acts_as_roam(folder, act):
    """`act` takes an observation, and whether that is its episode's first."""
    dataset = load_dataset(folder / "data")
    space = dataset.action_space
    assert len({tuple(action) for episode in dataset for action in episode.actions}) > 2
    for episode in dataset:
        found = [act(seen, t == 0) for t, seen in enumerate(episode.observations[:-1])]
        error = (np.clip(found, space.low, space.high) - episode.actions) / (space.high - space.low)
        assert_allclose(error, 0, atol=1e-4)


def test_the_defaults_give_what_these_tests_are_about(case):
    folder, env = case
    own = load_policy(folder / "run").architecture
    shape = env.observation_space.shape
    assert bool(own.origin) == (env.centre is FAR)
    assert bool(own.image) == (own.input_scale < 1) == (not own.clipped) == (len(shape) > 1)
    assert own.planes == (shape[0] if len(shape) > 2 else 1)
    assert bool(own.acting.reach) == (not own.acting.branches) == (own.distribution == "gaussian")


def test_numpy(case):
    episode = load_policy(case[0] / "run").start()

    def act(observation, first):
        episode.restart(first)
        return episode.act(observation)

    assert_acts_as_roam(case[0], act)


def test_the_agent(case):
    folder, env = case
    agent = load_policy(folder / "run").for_spaces(env.observation_space, env.action_space)
    for episode in load_dataset(folder / "data"):
        agent.reset()
        found = [agent.act(seen) for seen in episode.observations[:-1]]
        assert all(action in env.action_space for action in found)
        assert_allclose(found, ActionLayout(env.action_space).decode(episode.actions), 1e-4, 2e-5)


def test_torch(case):
    module, state = load_policy(case[0] / "run").to_torch(), None

    def act(observation, first):
        nonlocal state
        distribution, state = module.step(torch.tensor(observation), state, torch.tensor(first))
        return distribution.sample().numpy()

    assert_acts_as_roam(case[0], act)


def test_onnx(case):
    folder, _ = case
    export(folder / "run", folder / "policy.onnx")
    session = onnxruntime.InferenceSession(folder / "policy.onnx")
    shapes = {each.name: each.shape[1:] for each in session.get_inputs()}
    given = {name: np.zeros((1, *shape), np.float32) for name, shape in shapes.items()}

    def act(observation, first):
        given.update(observation=observation[None], restart=np.array([first]))
        results = session.run(None, {name: given[name] for name in shapes})
        given["state"] = results[-1]
        if session.get_outputs()[0].name == "logits":
            return results[0].reshape(-1, 2).argmax(1)  # Each switch has two.
        return results[0][0]

    assert_acts_as_roam(folder, act)


def test_minari_has_the_environments_values(case, tmp_path, monkeypatch):
    folder, env = case
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    convert(folder / "data", "case-v0")
    dataset = minari.load_dataset("case-v0")
    seen, own = dataset.observation_space, env.observation_space
    assert_allclose([seen.low, seen.high], [own.low, own.high], rtol=2e-7, strict=True)
    branches = ActionLayout(env.action_space).branches
    assert dataset.action_space == (
        spaces.MultiDiscrete(branches) if branches else env.action_space
    )
    for ours, theirs in zip(load_dataset(folder / "data"), dataset, strict=True):
        assert_array_equal(theirs.observations, ours.observations, strict=True)
        assert_array_equal(theirs.actions, ours.actions, strict=True)
        assert all(each in seen for each in theirs.observations)
        assert all(each in dataset.action_space for each in theirs.actions)
        if env.centre is FAR:
            # In float32, the second number would be the same at every step.
            assert len(set(theirs.observations[:, 1])) == len(theirs) + 1
            assert_allclose(theirs.infos["features"], theirs.observations, rtol=0, atol=1e-6)
