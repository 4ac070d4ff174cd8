"""From settings to a spec, or to an error that names the key."""

import json

import pytest
from env_client import Server, failure

from roam_rl.proto import environment_pb2, spec_pb2

RICH = {
    "kwargs": {"bound": "2_0"},
    "features": ["info.drift", "1", "info.position.0"],
    "feature_scales": [1, "1e-5", 2],
    "heatmap": {
        "horizontal": {"feature": 0},
        "vertical": {"feature": "info.clock.steps", "range": [0, 10]},
    },
    "evaluation": {"horizon": "10_000", "k": 4.0},
    "cmps": [{"ranges": {"drift": [-0.1, 0.1], "tilt": [0, 360], "fixed": 3}}, {"weight": 0}],
}


def sampler(observation="vector", action="vector"):
    return {"kind": "Sampler", "observation": observation, "action": action}


def test_fills_in_every_default(toys):
    spec = toys.describe()
    assert json.loads(spec.settings_json) == {
        "type": "gymnasium",
        "id": "toy_envs:make",
        "kwargs": {},
        "cmps": [{"name": "default", "weight": 1, "kwargs": {}, "ranges": {}, "bins": 2}],
        "reuse": "auto",
        "features": "auto",
        "feature_scales": [],
        "success": "none",
        "heatmap": "auto",
        "evaluation": {
            "episodes": 100,
            "group_size": 5,
            "horizon": "auto",
            "k": 30,
            "estimator": "auto",
        },
    }
    assert spec.tasks == ["reward"]
    assert spec.can_render
    assert spec.evaluation.estimator == spec_pb2.ESTIMATOR_UNSPECIFIED


@pytest.mark.parametrize(
    "settings",
    [{}, RICH, {"heatmap": "none"}, {"kwargs": sampler("nested")}, {"kwargs": sampler("choice")}],
)
def test_its_own_settings_give_the_same_spec(toys, settings):
    spec = toys.describe(**settings)
    assert toys.describe(**json.loads(spec.settings_json)) == spec
    assert toys.open(**settings).spec == spec


def test_named_features_follow_the_observation(toys):
    spec = toys.describe(**RICH)
    assert spec.features == [
        *("obs.0", "obs.1", "info.drift"),
        *("info.position.0", "info.position.1", "info.clock.steps"),
    ]
    assert spec.evaluation.features == [2, 1, 3]
    assert spec.evaluation.feature_scales == [1, 1e-5, 2]
    assert (spec.evaluation.horizon, spec.evaluation.k) == (10_000, 4)
    assert (spec.heatmap.horizontal.feature, spec.heatmap.horizontal.range.high) == (0, 20)
    assert (spec.heatmap.vertical.feature, spec.heatmap.vertical.bins) == (5, 10)


def test_splits_ranges_into_bins(toys):
    cmps = toys.describe(**RICH).cmps
    assert [(cmp.name, cmp.weight) for cmp in cmps] == [
        ("cmp-0 drift=-0.1..0 tilt=0..180", 0.25),
        ("cmp-0 drift=-0.1..0 tilt=180..360", 0.25),
        ("cmp-0 drift=0..0.1 tilt=0..180", 0.25),
        ("cmp-0 drift=0..0.1 tilt=180..360", 0.25),
        ("cmp-1", 0),
    ]
    parameters = [(each.name, each.range.low, each.range.high) for each in cmps[1].parameters]
    assert parameters == [("drift", -0.1, 0), ("tilt", 180, 360), ("fixed", 3, 3)]


def test_counts_when_every_entropy_feature_is_discrete(toys):
    spec = toys.describe(kwargs=sampler("nested"), features=["arm.grip", "dials"])
    assert spec.evaluation.estimator == spec_pb2.ESTIMATOR_COUNTS
    axis = spec.heatmap.horizontal
    assert (axis.feature, axis.range.low, axis.range.high, axis.bins) == (4, -0.5, 2.5, 3)
    mixed = toys.describe(kwargs=sampler("nested"), features="arm")
    assert mixed.evaluation.estimator == spec_pb2.ESTIMATOR_UNSPECIFIED


def test_format_1_guesses_nothing(toys):
    settings = json.loads(toys.describe(format=1).settings_json)
    assert (settings["features"], settings["evaluation"]["horizon"]) == (["obs"], 400)
    assert settings["heatmap"]["vertical"] == {"feature": "obs.1", "range": [-1, 1], "bins": 20}


def test_an_image_keeps_its_shape_and_may_be_encoded(toys):
    spec = toys.describe(kwargs=sampler("image"), evaluation={"estimator": "encoder"})
    assert spec.observation.shape == [8, 9, 3]
    assert spec.evaluation.estimator == spec_pb2.ESTIMATOR_ENCODER
    assert not spec.can_render


@pytest.mark.parametrize(
    ("settings", "key", "problem"),
    [
        ({"type": "gridworld", "copies": 2}, "type", "expected one of gymnasium, got 'gridworld'"),
        ({"fetures": [0]}, "fetures", "unknown key; did you mean 'features'?"),
        ({"evaluation": {"horizn": 1}}, "evaluation.horizn", "did you mean 'horizon'?"),
        ({"evaluation": 3}, "evaluation", "expected a section, got 3"),
        ({"evaluation": {"k": 1.5}}, "evaluation.k", "expected a whole number"),
        ({"evaluation": {"k": None}}, "evaluation.k", "got nothing"),
        ({"evaluation": {"horizon": 6, "k": 30}}, "evaluation.k", "fewer than a group's 30 steps"),
        ({"evaluation": {"estimator": "encoder"}}, "evaluation.estimator", "needs an image"),
        ({"features": []}, "features", "at least one"),
        ({"features": [0, 2]}, "features[1]", "expected an index from 0 to 1, got 2"),
        ({"features": [-1]}, "features[0]", "got -1"),
        ({"features": ["obs", 1]}, "features[1]", "'obs.1' is listed twice"),
        ({"features": ["info.positon"]}, "features[0]", "did you mean 'info.position'?"),
        ({"features": ["info.label"]}, "features[0]", "unknown feature 'info.label'"),
        ({"feature_scales": [1]}, "feature_scales", "each of the 2 features, got 1"),
        ({"feature_scales": [1, 0]}, "feature_scales", "above 0"),
        ({"heatmap": "yes"}, "heatmap", "expected a section, auto or none"),
        ({"heatmap": {"vertical": {"feature": "obs"}}}, "heatmap.vertical.feature", "2 entries"),
        ({"heatmap": {"vertical": {"range": 1}}}, "heatmap.vertical.range", "low below high"),
        ({"cmps": []}, "cmps", "expected a list of sections"),
        ({"cmps": [{"weight": 0}]}, "cmps", "a weight above 0"),
        ({"cmps": [{"weight": -1}]}, "cmps[0].weight", "at least 0"),
        ({"cmps": [{"name": "a"}, {"name": "a"}]}, "cmps[1].name", "got 'a' again"),
        ({"cmps": [{"ranges": {"a": [2, 1]}}]}, "cmps[0].ranges.a", "[low, high]"),
        ({"cmps": [{"ranges": {"a": 1}, "kwargs": {"a": 1}}]}, "cmps[0].ranges.a", "also set"),
        ({"cmps": [{"ranges": {"a": [0, 1], "b": [0, 1]}, "bins": 317}]}, "cmps[0].bins", "100000"),
        ({"cmps": [{"ranges": {"a": [1, 1.0000001]}}]}, "cmps[0].bins", "both called"),
        ({"cmps": [{}, {"kwargs": {"bound": 2}}]}, "cmps[1].kwargs", "the same spaces"),
        ({"cmps": [{"ranges": {"bound": [1, 2]}}]}, "cmps[0].ranges", "the same spaces"),
        ({"cmps": [{}, {"kwargs": sampler(action="choice")}]}, "cmps[1].kwargs", "action space is"),
        ({"kwargs": sampler("sequence")}, "kwargs", "the space of obs is Sequence"),
        ({"kwargs": sampler(action="nested")}, "kwargs", "the action space is Dict"),
        ({"kwargs": {"kind": "Absent"}}, "kwargs", "KeyError: 'Absent'"),
        ({"kwargs": {"kind": "Faulty", "fault": "raise", "at": 2}}, "kwargs", "in capsize"),
    ],
)
def test_blames_the_key(toys, settings, key, problem):
    error = failure("INVALID_ARGUMENT", toys.describe, **settings)
    assert error.details().startswith(f"env.{key}: ")
    assert problem in error.details()
    assert dict(error.trailing_metadata())["roam-key-bin"] == f"env.{key}".encode()


@pytest.mark.parametrize("text", ["", "[1]", '{"kwargs": {"drift": NaN}}', "[" * 100_000], ids=len)
def test_refuses_what_is_not_a_json_object(toys, text):
    request = environment_pb2.DescribeRequest(settings_json=text)
    assert failure("INVALID_ARGUMENT", toys.stub.Describe, request).details().startswith("env: ")


def test_blames_the_section_with_the_unknown_argument():
    with Server("Pendulum-v1") as server:
        for settings, key in [
            ({"cmps": [{"kwargs": {"g": 9}}, {"kwargs": {"gee": 9}}]}, "env.cmps[1].kwargs"),
            ({"kwargs": {"gee": 9}, "cmps": [{"kwargs": {"g": 9}}]}, "env.kwargs"),
        ]:
            details = failure("INVALID_ARGUMENT", server.describe, **settings).details()
            assert details.startswith(f"{key}: making Pendulum-v1 raised TypeError")
            assert "unexpected keyword argument 'gee'" in details


def test_words_become_what_the_constructor_wants():
    features = ["info.noisy", "info.unlimited", "info.word"]
    with Server("toy_envs:Echo") as server:
        for kwargs, seen in [
            ({"noisy": "no", "limit": "None", "word": "no"}, [0, 1, 1]),
            ({"noisy": "Yes", "limit": "2"}, [1, 0, 0]),
        ]:
            stream = server.open(kwargs=kwargs, features=features)
            stream.reset([0])
            assert stream.step([[0, 0]]).features[0, 2:].tolist() == seen
            stream.close()
        spec = server.describe(features=["info.height"])
        assert spec.evaluation.estimator == spec_pb2.ESTIMATOR_UNSPECIFIED
    with Server("CartPole-v1") as server:
        assert server.describe(kwargs={"max_episode_steps": "1_000"}).action.choices == 2
