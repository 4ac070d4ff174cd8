"""Memory, normalisation and mixtures, held to their definitions and to roam's C++."""

import itertools

import numpy as np
import pytest
import torch
import toy_envs
from numpy.testing import assert_allclose, assert_array_equal
from policy_files import (
    ARCHITECTURES,
    GAUSSIAN,
    GRID,
    ORIGIN,
    SCALED,
    random_observations,
    roams_log_probs,
    traces,
    write_policy,
)

from roam_rl import load_policy

MEMORIES = {
    "window": {"memory": "window", "window": 3},
    "traces": traces(),
    "cells": traces(**GRID),
    "gru": {"memory": "gru", "gru": 4},
}
NORMALISED = {"normalised": True}
CASES = {"normalised": GAUSSIAN | NORMALISED}
for name, memory in MEMORIES.items():
    CASES[name] = GAUSSIAN | memory
    CASES[f"{name}-normalised"] = GAUSSIAN | memory | NORMALISED
    CASES[f"{name}-image"] = ARCHITECTURES["convolutional"] | memory | NORMALISED
    CASES[f"{name}-one-hot"] = ARCHITECTURES["one-hot"] | memory
CASES["cells-one-hot"] |= traces(over="cells")
CASES["clipped"] = CASES["cells-normalised"] | {"clipped": True}
CASES["cells-origin"] = CASES["cells"] | ORIGIN | {"input_scale": 0.5}
HELD = {f"held-{name}": CASES[name] | SCALED | {"hold": 3} for name in ["normalised", *MEMORIES]}
HELD["held-one-hot"] = ARCHITECTURES["one-hot"] | {"hold": 2}
HELD["held-branches"] = ARCHITECTURES["branches"] | traces() | {"hold": 4}
MIXTURES = {
    "mixture-held": HELD["held-gru"] | {"members": 3},
    "mixture": GAUSSIAN | {"members": 3},
    "mixture-gru": CASES["gru"] | {"members": 3},
    "mixture-one-hot": CASES["window-one-hot"] | {"members": 3},
}
CLOSE = {"rtol": 2e-4, "atol": 2e-4}


def load(folder, name):
    return load_policy(write_policy(folder, (CASES | HELD | MIXTURES)[name]))


def defined_outputs(given, tensors, observations):
    """For vectors and indices, from sums over the whole history rather than carried state."""
    choices, decays = given.get("observation_choices"), given.get("traces", {}).get("decays", [])
    if "origin" in given:
        observations = observations - given["origin"]
    xs = cells = np.eye(choices)[observations] if choices else observations
    xs = xs * given.get("input_scale", 1)
    if given.get("clipped"):
        xs = xs.clip(tensors["observation.low"], tensors["observation.high"])
    if given.get("normalised"):
        xs = ((xs - tensors["observation.mean"]) * tensors["observation.scale"]).clip(-10, 10)
    if "axes" in given.get("traces", {}):
        edges = np.linspace(GRID["low"], GRID["high"], 4)[1:-1].T
        bins = [
            np.digitize(observations[:, i], e) for i, e in zip(GRID["axes"], edges, strict=True)
        ]
        cells = np.eye(9)[np.ravel_multi_index(bins, (3, 3))]

    def trace(decay, t):
        if given["traces"]["over"] == "cells":
            return np.log(1 + sum(decay ** (t - s) * cells[s] for s in range(t + 1)))
        return decay**t * xs[0] + sum((1 - decay) * decay ** (t - 1 - s) * xs[s] for s in range(t))

    gru, state = torch.nn.GRUCell(xs.shape[1], 4), None
    for t, x in enumerate(xs):
        window = [xs[max(t - lag, 0)] for lag in range(1, given.get("window", 0) + 1)]
        x = np.concatenate([x, *window, *(trace(decay, t) for decay in decays)])
        if "gru" in given:
            gru.load_state_dict(
                {key: torch.tensor(tensors[f"gru.{key}"]) for key in gru.state_dict()}
            )
            state = gru(torch.tensor(x, dtype=torch.float32), state).detach()
            x = np.concatenate([x, state.numpy()])
        for i in range(3):
            if i > 0:
                x = np.tanh(x) if given["activation"] == "tanh" else x.clip(0)
            x = tensors[f"layers.{i}.weight"] @ x + tensors[f"layers.{i}.bias"]
        yield x


@pytest.mark.parametrize("name", [name for name in CASES if "image" not in name])
def test_follows_the_definition(tmp_path, name):
    policy = load(tmp_path, name)
    observations, episode = random_observations(policy, 12), policy.start()
    expected = list(defined_outputs(CASES[name], policy.tensors, observations))
    assert_allclose([episode.observe(each).outputs for each in observations], expected, **CLOSE)


@pytest.mark.parametrize("name", CASES | HELD)
def test_agrees_with_roam(build_dir, tmp_path, name):
    policy, rng = load(tmp_path, name), np.random.default_rng(0)
    observations, episode = random_observations(policy, 12), policy.start()
    steps = [episode.observe(each) for each in observations]
    actions = [step.sample(rng=rng) for step in steps]
    file = tmp_path / "policy.safetensors"
    expected = roams_log_probs(build_dir, file, observations, actions, tmp_path)
    found = [step.log_prob(action) for step, action in zip(steps, actions, strict=True)]
    assert_allclose(found, expected, **CLOSE)


@pytest.mark.parametrize("name", CASES | HELD | MIXTURES)
@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_batch_with_restarts_acts_as_single_episodes(tmp_path, name, library):
    policy, rng = load(tmp_path, name), np.random.default_rng(0)
    observations, restarts = random_observations(policy, 8, 2, 3), rng.random((8, 2, 3)) < 0.25
    restarts[0] = True
    batch, module, state, singles, total = policy.start(), policy.to_torch(), None, {}, 0
    torch.manual_seed(0)
    for seen, restart in zip(observations, restarts, strict=True):
        batch.restart(restart)
        step = batch.observe(seen, rng)
        actions = step.sample(rng=rng)
        found, members = step.log_prob(actions), batch.member
        if library == "torch":
            distribution, state = module.step(torch.tensor(seen), state, torch.tensor(restart))
            found = distribution.log_prob(torch.tensor(actions))
            total, found, members = total + found.sum(), found.detach(), state.detach()
        for i in itertools.product(range(2), range(3)):
            if restart[i]:
                singles[i] = (
                    policy.members[int(members[i].ravel()[0])] if policy.members else policy
                ).start()
            assert_allclose(found[i], singles[i].observe(seen[i]).log_prob(actions[i]), **CLOSE)

    if library == "torch":
        assert module.state_dict().keys() == policy.tensors.keys()
        total.backward()
        trained = {name for name, each in module.named_parameters() if each.grad.abs().sum() > 0}
        fixed = {"shares", *(f"observation.{each}" for each in ("mean", "scale", "low", "high"))}
        assert trained == policy.tensors.keys() - fixed


@pytest.mark.parametrize("name", [*HELD, "mixture-held"])
@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_each_episode_of_a_batch_holds_its_own_samples(tmp_path, name, library):
    policy, rng = load(tmp_path, name), np.random.default_rng(0)
    batch, module, state = policy.start(), policy.to_torch(), None
    torch.manual_seed(0)
    ages, last = np.zeros(200, int), None
    for seen in random_observations(policy, 10, 200):
        restart = rng.random(200) < 0.2
        ages[restart] = 0
        if library == "torch":
            step, state = module.step(torch.tensor(seen), state, torch.tensor(restart))
            actions, likeliest = step.sample().numpy(), step.mode.detach().numpy()
        else:
            batch.restart(restart)
            step = batch.observe(seen)
            actions, likeliest = step.sample(rng=rng), step.sample(deterministic=True)
        due = ages % policy.architecture.acting.hold == 0
        assert_array_equal(step.deciding, due)
        assert (actions[due] != likeliest[due]).any()
        if last is not None:
            assert_array_equal([actions[~due], likeliest[~due]], [each[~due] for each in last])
            assert (actions[due] != last[0][due]).any()
        ages, last = ages + 1, (actions, likeliest)


@pytest.mark.parametrize("name", ["held-normalised", "held-branches"])
def test_held_samples_follow_the_distribution_and_are_drawn_anew(tmp_path, name):
    policy, seen, rng = load(tmp_path, name), np.ones((20_000, 5)), np.random.default_rng(0)
    hold, episodes = policy.architecture.acting.hold, policy.start()
    module, state, in_torch = policy.to_torch(), None, []
    torch.manual_seed(0)
    for _ in range(hold + 1):
        step, state = module.step(torch.tensor(seen), state)
        in_torch.append(step.sample().numpy())
    in_numpy = [episodes.act(seen, rng=rng) for _ in range(hold + 1)]
    expected = module.step(torch.tensor(seen))[0].decision.sample().numpy()
    for actions in (in_numpy, in_torch):
        assert_allclose(actions[0].mean(0), expected.mean(0), atol=0.04 * expected.std(0).max())
        assert_allclose(actions[0].std(0), expected.std(0), rtol=0.03)
        assert abs(np.corrcoef(actions[0][:, 1], actions[hold][:, 1])[0, 1]) < 0.03


def test_the_generator_that_samples_decides_a_held_action(tmp_path):
    policy = load(tmp_path, "held-gru")

    def actions(seed):
        episode, rng = policy.start(), np.random.default_rng(seed)
        return [episode.observe(np.ones(5)).sample(rng=rng).tolist() for _ in range(5)]

    assert actions(0) == actions(0) != actions(1)


def test_members_are_drawn_by_their_shares(tmp_path):
    policy, observations = load(tmp_path, "mixture"), np.zeros((20_000, 5))
    episodes = policy.start()
    episodes.observe(observations, np.random.default_rng(0))
    torch.manual_seed(0)
    state = policy.to_torch().step(torch.tensor(observations))[1]
    for members in (episodes.member, state[:, 0].long()):
        assert_allclose(np.bincount(members) / len(members), policy.tensors["shares"], atol=0.015)


@pytest.mark.parametrize("name", ["window-one-hot", "mixture-one-hot"])
def test_the_agent_remembers_until_it_is_reset(tmp_path, name):
    policy, env = load(tmp_path, name), toy_envs.Sampler("choice", "choice")
    agent = policy.for_spaces(env.observation_space, env.action_space)
    for seed, observations in enumerate(random_observations(policy, 20, 10)):
        agent.reset()
        episode, (ours, theirs) = policy.start(), map(np.random.default_rng, (seed, seed))
        assert_array_equal(
            [agent.act(each - 2, True, ours) + 2 for each in observations],
            [episode.act(each, True, theirs) for each in observations],
        )


@pytest.mark.parametrize("name", ["gru", "mixture", "held-normalised"])
def test_refuses_to_act_without_the_right_state(tmp_path, name):
    policy, batch = load(tmp_path, name), torch.zeros(3, 5)
    with pytest.raises(ValueError, match=r"call policy\.start\(\)"):
        policy.act(batch)
    with pytest.raises(ValueError, match=r"call its step\(\)"):
        policy.to_torch().distribution(batch)
    with pytest.raises(ValueError, match=r"the state has shape \(2, 4\)"):
        policy.to_torch().step(batch, torch.zeros(2, 4))
    episodes = policy.start()
    episodes.act(batch)
    with pytest.raises(ValueError, match=r"observation is for a batch of shape \(\), but"):
        episodes.act(batch[0])
    with pytest.raises(ValueError, match=r"mask is for a batch of shape \(2,\), but"):
        episodes.restart([True, False])
