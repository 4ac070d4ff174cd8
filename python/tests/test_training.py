"""The real `roam` command, through the real server."""

import json

import gymnasium
import numpy as np
import pytest
from env_client import Server
from small_runs import EXAMPLES, SMALL_EVALUATION, metrics, settings, write_config

from roam_rl import load_policy


def entropy_gain(run):
    entropies = [epoch["entropy_mean"] for epoch in metrics(run)]
    return np.mean(entropies[-2:]) - entropies[0]


def policy_bytes(run):
    return (run / "policy.safetensors").read_bytes()


def test_the_pendulum_example_learns_and_its_policy_drives_gymnasium(roam, tmp_path):
    small = ("--epochs", 10, "--threads", 1, *settings("logging.heatmap_episodes=2"))
    roam("train", EXAMPLES / "pendulum.yaml", "--out", tmp_path, *small)
    assert entropy_gain(tmp_path) > 0.3

    env = gymnasium.make("Pendulum-v1", g=1.6)
    agent = load_policy(tmp_path).for_spaces(env.observation_space, env.action_space)
    assert agent.act(env.reset(seed=0)[0]) in env.action_space


def test_cart_pole_learns_though_its_episodes_end_early(roam, tmp_path):
    config = write_config(
        tmp_path,
        {"id": "CartPole-v1"},
        epochs=10,
        algorithm={"name": "mepol", "k": 4, "learning_rate": 3e-3, "kl_threshold": 0.5},
        rollout={"trajectories": 20, "horizon": 100},
    )
    roam("train", config, "--out", tmp_path / "run")
    assert entropy_gain(tmp_path / "run") > 0.5


def test_frozen_lake_learns_by_counting(roam, tmp_path):
    config = write_config(
        tmp_path,
        {"id": "FrozenLake-v1", "kwargs": {"map_name": "4x4", "is_slippery": False}},
        epochs=8,
        algorithm={"name": "mepol", "learning_rate": 1e-2, "kl_threshold": 0.5},
        rollout={"trajectories": 100, "horizon": 10},
    )
    roam("train", config, "--out", tmp_path / "run")
    assert entropy_gain(tmp_path / "run") > 0.2
    assert all(0 < epoch["entropy_mean"] <= np.log(16) for epoch in metrics(tmp_path / "run"))
    assert load_policy(tmp_path / "run").architecture.observation_choices == 16


class TestRaftExample:
    """A module of the user's, with a factory, Dict observations and a ranged class."""

    TRAIN = (
        *("train", EXAMPLES / "raft.yaml", "--epochs", 2, "--threads", 1),
        *settings("rollout.trajectories=20", "rollout.horizon=20", "rollout.shard_size=5"),
        *settings("rollout.group_size=5", "env.evaluation.horizon=20"),
        *settings("logging.heatmap_episodes=2"),
    )

    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, roam, tmp_path_factory):
        folder = tmp_path_factory.mktemp("raft")
        roam(*cls.TRAIN, "--out", folder)
        return folder

    @pytest.fixture(scope="class")
    @classmethod
    def server(cls):
        with Server("raft:make", cwd=EXAMPLES) as server:
            yield server

    def test_draws_the_current_for_every_group(self, run):
        groups = [group for epoch in metrics(run) for group in epoch["groups"]]
        currents = {group["parameters"]["current"] for group in groups}
        assert len(currents) == len(groups) == 8
        assert all(0 <= current <= 0.3 for current in currents)
        assert (run / "heatmap.png").exists()

    def test_trains_to_the_same_bytes_wherever_it_is_simulated(self, roam, run, server, tmp_path):
        roam(*self.TRAIN, "--out", tmp_path / "actors", "--actors", 2)
        roam(*self.TRAIN, "--out", tmp_path / "remote", "--envserver", server.address)
        assert policy_bytes(tmp_path / "actors") == policy_bytes(run)
        assert policy_bytes(tmp_path / "remote") == policy_bytes(run)

    def test_evaluates_every_cmp(self, roam, run, server):
        result = roam("eval", run, "--episodes", 5, "--json", "--envserver", server.address)
        names = json.loads(result.stdout)["envs"].keys()
        assert names == {"pond current=0..0.15", "pond current=0.15..0.3", "flood"}

    def test_renders(self, roam, run, server, tmp_path):
        file = tmp_path / "raft.gif"
        roam("render", run, "--out", file, "--steps", 5, "--envserver", server.address)
        assert file.read_bytes().startswith(b"GIF89a")

    def test_passes_the_conformance_checks(self, roam, server):
        lines = roam("check-env", server.address, EXAMPLES / "raft.yaml").stdout.splitlines()
        assert any(line.startswith("ok") and "seed" in line for line in lines)

    def test_takes_a_feature_function(self, roam, tmp_path):
        polar = settings("env.feature_function=raft:polar", "env.features=[radius, angle]")
        roam(*self.TRAIN, "--out", tmp_path, *polar)
        assert json.loads((tmp_path / "spec.json").read_text())["features"][4:] == [
            "radius",
            "angle",
        ]


def test_the_ant_explores_the_position_in_its_info(roam, tmp_path):
    features = ["info.x_position", "info.y_position"]
    config = write_config(tmp_path, {"id": "Ant-v5", "features": features}, epochs=1)
    roam("train", config, "--out", tmp_path / "run")
    scores = json.loads(roam("eval", tmp_path / "run", "--json").stdout)["envs"]
    # The entropy of two coordinates that stay within a metre of the start.
    assert -6 < scores["default"]["entropy"] < 1
    assert load_policy(tmp_path / "run").architecture.observation_width == 105


def test_an_image_trains_a_convolutional_policy_with_the_encoder(roam, tmp_path):
    env = {
        "id": "toy_envs:Sampler",
        "kwargs": {"observation": "image", "action": "choice"},
        "evaluation": SMALL_EVALUATION | {"estimator": "encoder"},
    }
    convolution = {"filters": [4, 4], "kernels": 2, "strides": 1, "pools": [2, 1]}
    config = write_config(
        tmp_path, env, epochs=1, policy={"hidden": [8], "convolution": convolution}
    )
    roam("train", config, "--out", tmp_path / "run")
    policy = load_policy(tmp_path / "run")
    assert policy.architecture.image == (8, 9, 3)
    assert policy.outputs(np.zeros((8, 9, 3))).shape == (4,)


@pytest.mark.parametrize("id", ["CartPole-v1", "FrozenLake-v1"])
def test_check_env_passes_gymnasiums_own(roam, id):
    with Server(id) as server:
        report = roam("check-env", server.address).stdout
    assert report.startswith("ok")
    assert "FAIL" not in report


def test_check_env_names_an_ignored_seed(roam):
    with Server("toy_envs:unseeded") as server:
        lines = roam("check-env", server.address, code=1).stdout.splitlines()
    assert any(line.startswith("FAIL") and "seed" in line for line in lines)


def faulty(folder, fault):
    (folder / "armed").touch()
    kwargs = {"kind": "Faulty", "fault": fault, "at": 12, "armed": str(folder / "armed")}
    return write_config(folder, {"id": "toy_envs:make", "kwargs": kwargs})


def test_a_traceback_reaches_the_user_and_the_run_resumes(roam, tmp_path):
    train = ("train", faulty(tmp_path, "raise"), "--out")
    (tmp_path / "armed").unlink()
    roam(*train, tmp_path / "undisturbed")
    roam(*train, tmp_path / "run", "--epochs", 1)

    (tmp_path / "armed").touch()
    for actors in (0, 1):
        errors = roam(*train, tmp_path / "run", "--actors", actors, code=1).stderr
        assert "in capsize" in errors
        # A learner also logs each failed attempt of an actor.
        assert errors.count("ValueError: the boat sank") == 1 or actors
        assert "ValueError: the boat sank" in errors
        assert "roam_rl: in CMP" not in errors
        assert len(metrics(tmp_path / "run")) == 1

    (tmp_path / "armed").unlink()
    roam(*train, tmp_path / "run")
    assert policy_bytes(tmp_path / "run") == policy_bytes(tmp_path / "undisturbed")


def test_a_traceback_too_long_to_send_is_whole_in_the_log(roam, tmp_path):
    train = ("train", faulty(tmp_path, "raise-long"), "--out", tmp_path / "run")
    assert "é%" * 20_000 in roam(*train, code=1).stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("nan", "obs.1 is nan"),
        ("shape", "has shape (3,); expected (2,)"),
        ("raise-long", "last words"),
    ],
)
def test_roam_passes_on_what_a_running_server_says(roam, toys, tmp_path, fault, message):
    train = ("train", faulty(tmp_path, fault), "--out", tmp_path / "run")
    assert message in roam(*train, "--envserver", toys.address, code=1).stderr


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (
            {"id": "Pendulum-v1", "features": [3]},
            "config.yaml:1: env.features[0]: expected an index",
        ),
        ({"id": "Pendulm-v1"}, "did you mean 'Pendulum-v1'?"),
    ],
)
def test_bad_input_writes_nothing(roam, tmp_path, env, message):
    result = roam("train", write_config(tmp_path, env), "--out", tmp_path / "run", code=2)
    assert message in result.stderr
    assert not (tmp_path / "run").exists()
