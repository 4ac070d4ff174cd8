"""What a stream shows, held to the same environments played directly."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
import toy_envs
from env_client import Server, wait_until
from gymnasium import spaces
from numpy.testing import assert_array_equal


def play(stream, seeds, steps=5):
    """[slot, step, entry], with actions that follow from the seed."""
    rows = [stream.reset(seeds).observations]
    rows += [
        stream.step([[0.01 * seed, -0.02] for seed in seeds]).observations for _ in range(steps)
    ]
    return np.stack(rows, axis=1)


@pytest.mark.parametrize(
    ("kind", "reuse"), [("Walk", "auto"), ("Walk", "always"), ("Remembering", "auto")]
)
def test_a_slot_depends_on_its_seed_and_actions_alone(toys, kind, reuse):
    settings = {"kwargs": {"kind": kind}, "reuse": reuse}
    stream = toys.open(3, **settings)
    first = play(stream, [1, 2, 3])
    assert not np.array_equal(first[0], first[1])
    assert_array_equal(play(stream, [3, 9, 1])[0], first[2])
    stream.close()
    assert_array_equal(play(toys.open(1, **settings), [2])[0], first[1])


@pytest.mark.parametrize(("reuse", "made"), [("never", 8), ("auto", 4), ("always", 2)])
def test_reuses_environments_as_told_and_closes_them(tmp_path, reuse, made):
    log = tmp_path / "log"
    settings = {"kwargs": {"log": str(log)}, "reuse": reuse}
    with Server("toy_envs:make") as server:
        server.describe(**settings)
        assert log.read_text().count("made") == log.read_text().count("closed") > 0
        log.unlink()
        for _ in range(2):
            stream = server.open(2, **settings)
            stream.reset([1, 2])
            stream.reset([3, 4])
            stream.close()
    assert log.read_text().count("made") == log.read_text().count("closed") == made


def test_closes_the_environments_of_a_cancelled_stream(toys, tmp_path):
    log = tmp_path / "log"
    stream = toys.open(2, kwargs={"log": str(log)})
    log.unlink()
    stream.reset([1, 2])
    stream.call.cancel()
    wait_until(lambda: log.read_text().split() == ["made", "made", "closed", "closed"])


def test_hundreds_of_streams_stay_apart(toys):
    streams = [toys.open() for _ in range(200)]
    with ThreadPoolExecutor(8) as pool:
        played = list(pool.map(lambda i: play(streams[i], [i % 2], steps=2), range(200)))
    for index, stream in enumerate(streams):
        assert_array_equal(played[index], played[index % 2])
        stream.close()


def test_each_cmp_and_each_draw_gets_its_arguments(toys):
    cmps = [{}, {"kwargs": {"drift": 0.25}}, {"ranges": {"drift": [0, 1]}, "bins": 1}]
    stream = toys.open(kwargs={"drift": "5e-1"}, cmps=cmps, features="info.drift")
    for cmp, parameters, drift in [(0, [], 0.5), (1, [], 0.25), (2, [1], 1), (2, [0.75], 0.75)]:
        assert stream.reset([1], cmp, parameters).features[0, 2] == 0  # Only a step reports it.
        assert stream.step([0, 0]).features[0, 2] == drift


@pytest.mark.parametrize(("key", "ending"), [("terminate_at", 1), ("truncate_at", 2)])
def test_reports_endings_and_rewards_and_leaves_resetting_to_the_client(toys, key, ending):
    stream = toys.open(2, task="reward", kwargs={key: 2})
    stream.reset([1, 2])
    assert stream.step(np.zeros(4)).endings == [0, 0]
    ended = stream.step(np.zeros(4))
    assert (ended.endings, list(ended.rewards)) == ([ending, ending], [1, 1])
    after = stream.reset({1: 2**64 - 1})
    assert (after.endings, list(after.rewards)) == ([ending, 0], [1, 0])
    assert_array_equal(after.observations[0], ended.observations[0])


def test_without_a_task_rewards_are_zero(toys):
    stream = toys.open()
    stream.reset([1])
    assert stream.step([0, 0]).rewards == [0]


@pytest.mark.parametrize(
    ("space", "sent", "received"),
    [
        ("vector", [1e6, -0.5], [1, -0.5]),
        ("matrix", [-9, 0.6, 1.2, 9], [-2, 1, 1, 2]),
        ("choice", [3], [1]),
    ],
)
def test_actions_arrive_within_their_space(toys, space, sent, received):
    stream = toys.open(kwargs={"kind": "Sampler", "action": space}, features="info.action")
    stream.reset([1])
    assert list(stream.step(sent).features[0, 2:]) == received


def test_flattens_as_gymnasium_does_but_keeps_indices_as_features(toys):
    stream = toys.open(2, kwargs={"kind": "Sampler", "observation": "nested"})
    states = stream.reset({1: 7})
    space = toy_envs.SPACES["nested"]
    seen, _ = toy_envs.Sampler("nested").reset(seed=7)
    assert_array_equal(states.observations[1], spaces.flatten(space, seen).astype(np.float32))
    assert_array_equal(stream.spec.observation.low, spaces.flatten_space(space).low)
    assert_array_equal(stream.spec.observation.high, spaces.flatten_space(space).high)

    features = dict(zip(stream.spec.features, states.features[1], strict=True))
    assert len(features) == 10
    assert features["obs.arm.grip"] == seen["arm"]["grip"] - 5
    assert features["obs.dials.1"] == seen["dials"][1] + 1
    assert features["obs.pair.1"] == seen["pair"][1]
    assert not states.observations[0].any()  # It was never reset.


def test_a_discrete_observation_is_an_index_from_zero(toys):
    stream = toys.open(kwargs={"kind": "Sampler", "observation": "choice"})
    assert (stream.spec.observation.choices, stream.spec.features) == (4, ["obs"])
    assert stream.reset([7]).observations[0] == toy_envs.Sampler("choice").reset(seed=7)[0] + 2


def test_leaves_text_out_and_says_so(toys):
    spec = toys.describe(kwargs={"kind": "Sampler", "observation": "captioned"})
    assert (spec.observation.shape, spec.features) == ([3], ["obs.cell"])
    assert "obs.caption is text" in toys.log


def test_a_large_image_is_not_sent_twice(toys):
    kwargs = {"kind": "Sampler", "observation": "large-image"}
    stream = toys.open(kwargs=kwargs, features="info.action")
    assert stream.spec.features == ["info.action.0", "info.action.1"]
    assert stream.spec.evaluation.features == [0, 1]
    stream.reset([1])
    states = stream.step([0.5, -1])
    assert (states.observations.shape, states.features.tolist()) == ((1, 12288), [[0.5, -1]])
    assert toys.describe(kwargs=kwargs, features=["info.action", 5]).evaluation.features[-1] == 5


def test_a_feature_function_may_read_keys_that_only_a_step_gives():
    with Server("toy_envs:make", "--feature-function", "toy_envs:features") as server:
        stream = server.open()
        assert stream.spec.features == ["obs.0", "obs.1", "radius", "scaled.0", "scaled.1"]
        assert stream.spec.evaluation.features == [2, 3, 4]
        assert not stream.reset([1]).features[0, 3:].any()
        stream.step([0, 0])
        x, y, radius, *scaled = stream.step([0, 0]).features[0]
        assert (radius, scaled) == (np.hypot(x, y), [2 * x, 2 * y])


def test_renders_the_slot_that_is_asked_for(toys):
    stream = toys.open(2, render=True)
    stream.reset([1, 2])
    stream.step(np.zeros(4))
    stream.reset({0: 3})
    for slot in (0, 1):
        picture = stream.send(render={"slot": slot, "size": 64}).picture
        assert (picture.width, picture.height) == (30, 20)
        assert picture.pixels == bytes([slot, 2, 3]) * 600


def test_the_ant_shows_its_hidden_position_through_info():
    with Server("Ant-v5") as server:
        stream = server.open(
            task="reward",
            kwargs={"healthy_z_range": [0.2, ".inf"]},
            features=["info.x_position", "info.y_position", "info.x_velocity"],
        )
        ant = gymnasium.make("Ant-v5", healthy_z_range=(0.2, np.inf))
        ant.reset(seed=5)
        stream.reset([5])
        for action in np.random.default_rng(0).uniform(-1, 1, (20, 8)).astype(np.float32):
            observation, reward, _, _, info = ant.step(action)
            expected = [*observation, info["x_position"], info["y_position"], info["x_velocity"]]
            states = stream.step(action)
            assert_array_equal(states.features[0], np.float32(expected))
            assert states.rewards[0] == np.float32(reward)


def test_serves_minigrid_without_its_mission():
    with Server("minigrid:MiniGrid-Empty-5x5-v0") as server:
        stream = server.open(features="direction")
        assert stream.spec.observation.shape == [4 + 7 * 7 * 3]
        stream.reset([1])
        assert stream.step([1]).features[0, 0] == 1  # It turned right, from east to south.
