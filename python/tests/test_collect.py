"""The episodes that the real `roam collect` writes."""

import signal
import subprocess
import time

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_runs import small_preset, write_config

from roam_rl import load_dataset


@pytest.fixture(scope="module")
def run(roam, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slope")
    cmps = [
        {"name": name, "slope": {"direction": name, "strength": 0.2}} for name in ("north", "south")
    ]
    config = small_preset(folder, "slope", env={"cmps": cmps}, policy={"memory": "traces"})
    roam("train", config, "--out", folder / "run", "--epochs", 0)
    return folder / "run"


def contents(folder):
    return [file.read_bytes() for file in sorted(folder.glob("episodes/*"))]


def test_gymnasium_repeats_every_transition(roam, tmp_path):
    roam("train", write_config(tmp_path, {"id": "CartPole-v1"}), "--out", tmp_path / "run")
    roam("collect", tmp_path / "run", "--episodes", 25, "--out", tmp_path / "data")
    dataset, env = load_dataset(tmp_path / "data"), gymnasium.make("CartPole-v1").unwrapped
    assert {episode.terminated for episode in dataset} == {False, True}
    for episode in dataset:
        env.reset()
        env.state = episode.observations[0].astype(np.float64)
        observations, _, endings, *_ = zip(*map(env.step, episode.actions), strict=True)
        assert_allclose(episode.observations[1:], observations, atol=1e-4)
        assert_array_equal(episode.features, episode.observations)
        assert endings == (False,) * (len(endings) - 1) + (episode.terminated,)
        assert episode.terminated or len(endings) == dataset.horizon == 20


def test_one_seed_gives_one_dataset_of_which_a_smaller_is_the_start(roam, run, tmp_path):
    def collected(episodes, seed, threads):
        out = tmp_path / f"{episodes}-{seed}-{threads}"
        flags = ["--episodes", episodes, "--seed", seed, "--threads", threads]
        roam("collect", run, *flags, "--out", out)
        return contents(out)

    larger = collected(33, seed=1, threads=2)
    assert len(set(larger)) == 33
    assert collected(12, seed=1, threads=1) == larger[:12]
    assert set(collected(12, seed=2, threads=1)).isdisjoint(larger)


def test_named_cmps_take_turns_and_are_the_ones_simulated(roam, run, tmp_path):
    roam("collect", run, "--episodes", 21, "--cmp", "south", "--cmp", "north", "--out", tmp_path)
    dataset = load_dataset(tmp_path)
    south = np.array([list(dataset.cmps)[episode.cmp] == "south" for episode in dataset])
    assert (south[1:] != south[:-1]).all()
    southings = np.array([episode.observations[-1, 0] for episode in dataset])
    assert southings[south].min() > southings[~south].max()


def test_an_interrupted_dataset_resumes_to_the_same_bytes(roam, build_dir, tmp_path):
    # These images fill a round with ten episodes.
    roam("train", small_preset(tmp_path, "minigrid"), "--out", tmp_path / "run", "--epochs", 0)
    cmps = ["--cmp", "easy", "--cmp", "adverse", "--cmp", "adverse"]
    collect = ["collect", tmp_path / "run", "--episodes", "45", "--horizon", "1500", *cmps]
    data = tmp_path / "data"
    with subprocess.Popen([build_dir / "roam", *collect, "--out", data]) as process:
        while not (data / "episodes/episode-000010.npz").exists():
            assert process.poll() is None
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
        try:
            assert "in use by another" in roam(*collect, "--out", data, code=2).stderr
        finally:
            process.kill()
    first = (data / "episodes/episode-000000.npz").stat().st_mtime_ns

    assert "--seed is 0, not 1" in roam(*collect, "--seed", 1, "--out", data, code=2).stderr
    resumed = roam(*collect, "--out", data)
    whole = roam(*collect, "--out", tmp_path / "whole")
    assert (data / "episodes/episode-000000.npz").stat().st_mtime_ns == first
    assert contents(data) == contents(tmp_path / "whole")
    assert resumed.stderr.splitlines()[-1] == whole.stderr.splitlines()[-1]
    assert sorted(path.name for path in data.iterdir()) == ["dataset.json", "episodes"]


def test_a_mistake_writes_nothing(roam, run, tmp_path):
    def refusal(*words):
        return roam("collect", *words, "--episodes", 1, code=2).stderr

    (tmp_path / "mine.txt").write_text("mine")
    assert "is in the way" in refusal(run, "--out", tmp_path)
    assert "unknown CMP 'gwx'" in refusal(run, "--cmp", "gwx", "--out", tmp_path / "new")
    assert "is not a run folder" in refusal(tmp_path, "--out", tmp_path / "new")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
