"""Policies in NumPy, held to roam's C++ and to PyTorch."""

import subprocess
import sys

import numpy as np
import pytest
import torch
import toy_envs
from env_client import ROOT
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_array_equal
from policy_files import (
    ARCHITECTURES,
    BRANCHES,
    CATEGORICAL,
    CONVOLUTION,
    GAUSSIAN,
    GRID,
    SCALED,
    random_observations,
    random_tensors,
    roams_log_probs,
    traces,
    write_policy,
)

from roam_rl import PolicyFileError, load_policy

OLD_RUN = ROOT / "tests/data/run-format-1"


@pytest.fixture(params=[*ARCHITECTURES, "format-1"])
def path(request, tmp_path):
    if request.param == "format-1":
        return OLD_RUN / "policy.safetensors"
    return write_policy(tmp_path, ARCHITECTURES[request.param])


def sample_steps(policy, count=24):
    observations = random_observations(policy, count)
    return observations, policy.act(observations, rng=np.random.default_rng(3))


def test_agrees_with_roam(path, build_dir, tmp_path):
    policy = load_policy(path)
    observations, actions = sample_steps(policy)
    expected = roams_log_probs(build_dir, path, observations, actions, tmp_path)
    assert_allclose(policy.log_prob(observations, actions), expected, rtol=1e-4, atol=1e-5)


def test_agrees_with_its_torch_module(path):
    policy = load_policy(path)
    module = policy.to_torch()
    observations, actions = sample_steps(policy)
    for given in (observations, observations[0]):
        outputs = module(torch.tensor(given)).detach()
        assert_allclose(outputs, policy.outputs(given), rtol=1e-4, atol=1e-5, strict=True)

    log_prob = module.distribution(torch.tensor(observations)).log_prob(torch.tensor(actions))
    assert_allclose(log_prob.detach(), policy.log_prob(observations, actions), rtol=1e-4, atol=1e-5)
    log_prob.sum().backward()
    trained = {name for name, each in module.named_parameters() if each.grad is not None}
    assert trained == set(policy.tensors)


def test_takes_one_observation_or_any_batch(path):
    policy = load_policy(path)
    observations, _ = sample_steps(policy)
    actions = policy.act(observations, deterministic=True)
    assert_allclose(policy.act(observations[3], deterministic=True), actions[3], atol=1e-5)
    grid = observations.reshape(4, 6, *observations.shape[1:])
    assert_array_equal(policy.act(grid, deterministic=True)[1], actions[6:12])
    assert len(policy.act(observations[:0])) == 0


def test_samples_follow_the_distribution(tmp_path):
    observations, rng = np.ones((40_000, 5)), np.random.default_rng(0)
    policy = load_policy(write_policy(tmp_path, GAUSSIAN))
    actions = policy.act(observations, rng=rng)
    assert_allclose(actions.mean(axis=0), policy.outputs(observations[0]), atol=0.03)
    assert_allclose(actions.std(axis=0), np.exp(policy.tensors["log_std"]), rtol=0.02)

    policy = load_policy(write_policy(tmp_path, CATEGORICAL))
    shares = np.bincount(policy.act(observations, rng=rng)) / len(observations)
    assert_allclose(shares, np.exp(policy.log_prob(observations[:4], range(4))), atol=0.01)

    policy = load_policy(write_policy(tmp_path, CATEGORICAL | BRANCHES))
    actions, counts = np.unique(policy.act(observations, rng=rng), axis=0, return_counts=True)
    assert len(actions) == 16
    expected = np.exp(policy.log_prob(observations[:16], actions))
    assert_allclose(counts / len(observations), expected, atol=0.01)


@pytest.mark.parametrize(
    ("channels", "planes", "shapes"),
    [
        (1, 1, [(16, 21), (16, 21, 1)]),
        (6, 1, [(16, 21, 6)]),
        (6, 2, [(2, 16, 21, 3)]),
        (6, 6, [(6, 16, 21), (6, 16, 21, 1), (2, 3, 16, 21)]),
    ],
)
def test_takes_an_image_in_the_environments_shape(tmp_path, channels, planes, shapes):
    width = 16 * 21 * channels
    convolution = CONVOLUTION | {"image": [16, 21, channels], "planes": planes}
    given = CATEGORICAL | {"observation_width": width, "convolution": convolution}
    policy = load_policy(write_policy(tmp_path, given))
    flat = random_observations(policy, 5).reshape(5, width)
    for shape in shapes:
        images = flat.reshape(5, *shape)
        assert_array_equal(policy.outputs(images), policy.outputs(flat), strict=True)
        one = policy.to_torch()(torch.tensor(images[0])).detach()
        assert_allclose(one, policy.outputs(flat[0]), atol=1e-5, strict=True)
        agent = policy.for_spaces(spaces.Box(0, 255, shape), spaces.Discrete(4))
        assert_array_equal(agent.encode(images[0]), flat[0])

    other_order = (16, 21, channels) if planes > 1 else (channels, 21, 16)
    with pytest.raises(ValueError, match="expected it to end in"):
        policy.outputs(np.zeros(other_order))
    with pytest.raises(ValueError, match="the policy observes"):
        policy.for_spaces(spaces.Box(0, 255, other_order), spaces.Discrete(4))


def test_needs_neither_grpc_nor_gymnasium_nor_torch():
    script = (
        "import sys, roam_rl; roam_rl.load_policy(sys.argv[1]).act([0, 0]);"
        "print({'grpc', 'gymnasium', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, OLD_RUN], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("observation", "action", "architecture"),
    [
        ("nested", "matrix", GAUSSIAN | {"observation_width": 15, "outputs": 4}),
        ("vector", "switches", CATEGORICAL | {"observation_width": 2, "branches": [2, 2]}),
        ("choice", "choice", ARCHITECTURES["one-hot"]),
    ],
)
def test_drives_the_original_environment(tmp_path, observation, action, architecture):
    policy = load_policy(write_policy(tmp_path, architecture))
    env = toy_envs.Sampler(observation, action)
    agent = policy.for_spaces(env.observation_space, env.action_space)
    seen, _ = env.reset(seed=0)
    for _ in range(20):
        chosen = agent.act(seen)
        assert chosen in env.action_space
        seen, *_ = env.step(chosen)
    with pytest.raises(ValueError, match="the policy observes"):
        policy.for_spaces(toy_envs.SPACES["image"], env.action_space)
    with pytest.raises(ValueError, match="the policy acts with"):
        policy.for_spaces(env.observation_space, toy_envs.SPACES["vector"])


def test_refuses_input_that_does_not_fit(tmp_path):
    with pytest.raises(ValueError, match=r"shape \(3,\); expected it to end in \(2,\)"):
        load_policy(OLD_RUN).act([0, 0, 0])
    with pytest.raises(ValueError, match=r"the action has shape \(\); expected \(2,\)"):
        load_policy(OLD_RUN).log_prob([0, 0], 0)
    with pytest.raises(ValueError, match="expected one from 0 to 3"):
        load_policy(write_policy(tmp_path, ARCHITECTURES["one-hot"])).act(-1)
    with pytest.raises(ValueError, match="an action is 2; expected one from 0 to 1"):
        load_policy(write_policy(tmp_path, CATEGORICAL | BRANCHES)).log_prob([0] * 5, [0, 3, 0, 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"attention": 2}, "unknown key 'attention'"),
        ({"memory": "lstm"}, "memory is 'lstm'; expected none or window"),
        ({"memory": "gru"}, "gru is missing"),
        ({"memory": "window", "window": 2}, r"expected F32 \[7, 15\]"),
        ({"memory": "traces"}, "traces is None"),
        (traces(decays=[1.5]), "expected numbers from 0 to 1"),
        (traces(decays=[]), "decays is"),
        (traces(**GRID | {"axes": [0, 5]}), "whole numbers from 0 to 4"),
        (traces(**GRID | {"low": [0]}), "low is .*one number for each axis"),
        (traces(**GRID | {"high": GRID["low"]}), "above its low"),
        ({"normalised": "yes"}, "expected true or false"),
        ({"normalised": True}, "observation.mean is missing"),
        ({"normalised": True, "members": 2}, "cannot be normalised"),
        ({"members": 2}, "shares is missing"),
        ({"members": 10**12}, "expected at most"),
        ({"hold": 0}, "hold is 0"),
        ({"branches": [3]}, "expected none in a gaussian policy"),
        ({"distribution": "categorical", "branches": [2, 2]}, "add up to the 3 outputs"),
        ({"action_centre": [0, 0, 0]}, "action_reach is missing"),
        (SCALED | {"action_reach": [1, 0, 1]}, "expected positive numbers"),
        ({"origin": [1]}, "origin is .*expected 5 numbers"),
        ({"input_scale": -1}, "expected a positive number"),
        ({"clipped": True}, "only a normalised observation"),
        ({"convolution": CONVOLUTION | {"planes": 3}}, "a divisor of the 2 channels"),
        ({"outputs": 0}, "outputs is 0"),
        ({"hidden": [7, 5]}, r"layers.1.weight is F32 \[6, 7\]; expected F32 \[5, 7\]"),
        ({"hidden": [7, 6, 3]}, "layers.3.weight is missing"),
        ({"observation_choices": 3}, "does not fit the input"),
        ({"convolution": CONVOLUTION | {"pools": [1]}}, "lists of one length"),
        ({"convolution": CONVOLUTION | {"image": [1, 1, 5]}}, "leaves nothing of the image"),
    ],
)
def test_names_the_fault_in_an_architecture(tmp_path, change, message):
    with pytest.raises(PolicyFileError, match=message):
        load_policy(write_policy(tmp_path, GAUSSIAN | change, random_tensors(GAUSSIAN)))


def test_names_the_damage_in_a_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="expected a run folder or a policy file"):
        load_policy(tmp_path)
    with pytest.raises(PolicyFileError, match="its roam_format is '2'"):
        load_policy(write_policy(tmp_path, GAUSSIAN, roam_format="2"))
    tensors = random_tensors(GAUSSIAN) | {"log_std": np.full(3, np.nan, np.float32)}
    with pytest.raises(PolicyFileError, match="log_std is not finite"):
        load_policy(write_policy(tmp_path, GAUSSIAN, tensors))

    mixture = GAUSSIAN | {"members": 2}
    tensors = random_tensors(mixture) | {"shares": np.float32([0.5, 0.6])}
    with pytest.raises(PolicyFileError, match="sum to 1"):
        load_policy(write_policy(tmp_path, mixture, tensors))

    path = write_policy(tmp_path, GAUSSIAN)
    whole = path.read_bytes()
    for length in (0, 20, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(PolicyFileError, match=r"policy\.safetensors: not a whole"):
            load_policy(tmp_path)
