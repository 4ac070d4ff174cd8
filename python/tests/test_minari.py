"""From the real `roam collect` to the real minari package."""

import json
import shutil
import subprocess
import sys

import minari
import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_array_equal
from small_runs import small_preset, write_config

from roam_rl import DatasetError, load_dataset
from roam_rl.minari import convert

EPISODES, HORIZON = 6, 12


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "store"))
    return tmp_path / "store"


def collect(roam, config):
    run, out = config.parent / "run", config.parent / "collected"
    roam("train", config, "--out", run, "--epochs", 0)
    roam("collect", run, "--episodes", EPISODES, "--horizon", HORIZON, "--out", out)
    return out


@pytest.fixture(scope="module")
def slope(roam, tmp_path_factory):
    cmps = [{"name": "still"}, {"name": "<wind>", "slope": {"strength": [0, 0.1]}, "bins": 1}]
    return collect(
        roam, small_preset(tmp_path_factory.mktemp("slope"), "slope", env={"cmps": cmps})
    )


def loaded_back(folder, dataset_id):
    """Holds Minari's episodes to the .npz files."""
    dataset, files = minari.load_dataset(dataset_id), sorted(folder.glob("episodes/*.npz"))
    assert dataset.total_episodes == len(files) == EPISODES
    for episode, file in zip(dataset, files, strict=True):
        with np.load(file) as written:
            assert_array_equal(episode.observations, written["observations"], strict=True)
            assert_array_equal(episode.actions, written["actions"], strict=True)
            assert_array_equal(episode.infos["features"], written["features"], strict=True)
            rows, ended = len(episode) + 1, bool(written["terminated"])
            assert episode.infos["cmp"].tolist() == [written["cmp"]] * rows
            parameters = written["cmp_parameters"].tolist()
            assert episode.infos["cmp_parameters"].tolist() == [parameters] * rows
        assert episode.rewards.tolist() == [0] * len(episode)
        assert episode.terminations.tolist() == [False] * (len(episode) - 1) + [ended]
        assert episode.truncations.tolist() == [False] * (len(episode) - 1) + [not ended]
        assert all(each in dataset.observation_space for each in episode.observations)
        assert all(each in dataset.action_space for each in episode.actions)
    assert dataset.total_steps == sum(map(len, dataset))
    return dataset


def test_the_command_keeps_the_cmps_and_features(slope, store):
    def command(dataset_id):
        words = [sys.executable, "-m", "roam_rl.minari", slope, dataset_id]
        return subprocess.run(words, capture_output=True, text=True)

    assert command("roam/slope-v0").stdout == f"{store}/roam/slope-v0\n"
    again = command("roam/slope-v0")
    assert (again.returncode, again.stdout) == (2, "")
    assert "already has roam/slope-v0" in again.stderr

    assert list(minari.list_local_datasets()) == ["roam/slope-v0"]
    dataset = loaded_back(slope, "roam/slope-v0")
    assert dataset.total_steps == EPISODES * HORIZON
    assert {episode.infos["cmp"][0] for episode in dataset} == {0, 1}
    about = dataset.storage.metadata["roam"]
    assert about["features"] == ["x", "y"]
    assert about["cmps"][1] == {"name": "<wind>", "parameters": ["strength", "direction"]}


def test_images_and_choices(roam, tmp_path):
    folder = collect(roam, small_preset(tmp_path, "minigrid"))
    convert(folder, "maze-v1")
    dataset = loaded_back(folder, "maze-v1")
    assert (dataset.observation_space.shape, dataset.action_space) == (
        (7, 7, 3),
        spaces.Discrete(7),
    )


def test_discrete_episodes_that_end_early(roam, tmp_path):
    folder = collect(roam, write_config(tmp_path, {"id": "FrozenLake-v1"}))
    convert(folder, "lake-v0")
    dataset = loaded_back(folder, "lake-v0")
    assert dataset.observation_space == spaces.Discrete(16)
    ends = [episode.observations[-1] for episode in dataset if episode.terminations[-1]]
    assert ends
    assert set(ends) <= {5, 7, 11, 12, 15}  # The holes and the goal.


def rewrite_episode(**changes):
    def damage(folder):
        path = folder / "episodes/episode-000003.npz"
        with np.load(path) as file:
            arrays = dict(file) | changes
        np.savez(path, **{name: each for name, each in arrays.items() if each is not None})

    return damage


def rewrite_description(**changes):
    def damage(folder):
        path = folder / "dataset.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return damage


def cut(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:200])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "dataset.json").unlink(), "is unfinished"),
        (cut("dataset.json"), "dataset.json: damaged"),
        (rewrite_description(format=3), "its format is 3"),
        (rewrite_description(episodes="6"), "episodes is '6'"),
        (rewrite_description(spec={}), "the key 'observation' is missing"),
        (rewrite_description(episodes=7), "episode-000006.npz is missing"),
        (rewrite_description(horizon=5), "it has 12 steps; expected 1 to 5"),
        (cut("episodes/episode-000003.npz"), "episode-000003.npz: not a whole"),
        (rewrite_episode(features=None), "the array features is missing"),
        (rewrite_episode(cmp=np.int64(2)), "cmp has a value outside 0 to 1"),
        (
            rewrite_episode(observations=np.zeros((12, 2), np.float32)),
            r"expected float32 \(13, 2\)",
        ),
    ],
)
def test_damage_is_named_and_leaves_nothing(slope, store, tmp_path, damage, message):
    damage(shutil.copytree(slope, tmp_path / "copy"))
    with pytest.raises(DatasetError, match=message):
        convert(tmp_path / "copy", "roam/slope-v0")
    assert list(store.glob("*")) == []


def test_a_wrong_folder_or_id_is_named(slope):
    with pytest.raises(FileNotFoundError, match="expected a folder from roam collect"):
        load_dataset(slope.parent / "run")
    for dataset_id in ("slope", "../slope-v0", "my slope-v0"):
        with pytest.raises(ValueError, match="expected NAME-vN"):
            convert(slope, dataset_id)
