"""Off-policy runs through the real command: their replays, and tasks that learn from data."""

import json
import shutil

import numpy as np
import pytest
import yaml
from env_client import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from small_runs import metrics, settings

import roam_rl
from roam_rl.minari import convert

pytestmark = pytest.mark.slow

PLACE = [
    "point-maze",
    *settings(
        "env.maze=a",
        "policy.hidden=[64, 64]",
        "tasks=[{name: end, features: [x, y], centre: [4, 0], radius: 0.5}]",
    ),
]
MAZE = [*PLACE, *settings("algorithm.sac.hidden=[64, 64]", "algorithm.sac.batch_size=128")]
SMALL = settings("finetune.sac={hidden: [64, 64], batch_size: 128, data_updates: 4000}")


@pytest.fixture(scope="module")
def explorer(roam, tmp_path_factory):
    run = tmp_path_factory.mktemp("sac") / "explorer"
    roam("train", *MAZE, "--steps", 20_000, "--out", run)
    return run


def files_of(run):
    paths = [run / "policy.safetensors", *sorted((run / "replay").iterdir())]
    return {path.name: path.read_bytes() for path in paths}


def success(roam, run):
    return json.loads(roam("eval", run, "--json", "--no-noise").stdout)["task"]["success_rate"]


def test_coverage_counts_every_state_of_the_replay_and_beats_noise(explorer):
    states = np.concatenate([episode.features for episode in roam_rl.load_dataset(explorer)])
    assert len(states) == 400 * 51
    bins = np.unique(np.floor((states.astype(np.float64) + 0.5) * 20), axis=0)
    assert metrics(explorer)[-1]["coverage"] == pytest.approx(len(bins) / 6800, abs=1e-3)
    # Uniform actions reach that with five times the steps.
    assert len(bins) / 6800 > 0.74


def test_a_run_that_was_killed_resumes_to_the_byte_on_actors(roam, tmp_path):
    roam("train", *MAZE, "--epochs", 4, "--threads", 1, "--out", tmp_path / "whole")
    roam("train", *MAZE, "--epochs", 3, "--out", killed := tmp_path / "killed")
    (killed / "checkpoints/epoch-000003.safetensors").unlink()
    (killed / "replay/segment-000002.npz").write_bytes(b"cut short")
    roam("train", *MAZE, "--epochs", 4, "--actors", 1, "--out", killed)
    assert files_of(killed) == files_of(tmp_path / "whole")


def test_a_checkpoint_does_not_grow_with_the_replay(roam, explorer, tmp_path):
    roam("train", *MAZE, "--epochs", 1, "--out", tmp_path / "short")
    short, long = (
        max(run.glob("checkpoints/*")).stat().st_size for run in (tmp_path / "short", explorer)
    )
    assert abs(long - short) < 100


@pytest.mark.parametrize("damage", ["lost", "swapped"])
def test_a_run_whose_replay_has_changed_says_so_and_stays_as_it_was(
    roam, explorer, tmp_path, damage
):
    run = shutil.copytree(explorer, tmp_path / "run")
    segment = run / "replay/segment-000003.npz"
    segment.unlink()
    if damage == "swapped":
        shutil.copy(run / "replay/segment-000004.npz", segment)
    before = files_of(run)
    said = roam("train", *MAZE, "--epochs", 50, "--out", run, code=2).stderr
    assert "cannot resume without its replay" in said
    assert files_of(run) == before


def test_a_replay_has_whole_episodes_and_a_tasks_rewards(roam, tmp_path, monkeypatch):
    keys = settings("finetune={optimiser: sac, steps: 300, sac: {hidden: [8], batch_size: 8}}")
    roam("finetune", "CartPole-v1", *keys, "--iterations", 2, "--out", tmp_path / "run")
    episodes = list(roam_rl.load_dataset(tmp_path / "run"))
    assert sum(len(episode.actions) for episode in episodes) == 600
    for episode in episodes:
        assert_array_equal(episode.features[:, :4], episode.observations)
        assert np.abs(episode.observations[0]).max() <= 0.05
        assert episode.terminated == (abs(episode.observations[-1, 2]) > 0.2094)

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    converted = convert(tmp_path / "run", "roam/pole-v0")
    assert sum(episode.rewards.sum() for episode in converted.iterate_episodes()) == 600
    measured = json.loads(roam("entropy", tmp_path / "run/replay", "--json").stdout)
    assert measured["n"] == 600 + len(episodes)


def test_a_goal_is_learned_from_the_replay_with_no_new_step(roam, explorer, tmp_path):
    # Both start untrained, since the explorer itself may well head for that end.
    assert success(roam, _tuned(roam, "none", tmp_path / "before")) < 0.6
    tuned = _tuned(roam, explorer, tmp_path / "after")
    assert {epoch["env_steps"] for epoch in metrics(tuned)} == {0}
    assert not (tuned / "replay").exists()
    assert success(roam, tuned) > 0.95
    # The entropy stays far above its low target, so the temperature falls by each update's rate,
    # which goes from 1e-3 to 0.
    fall = np.log(0.02 / metrics(tuned)[-1]["temperature"])
    assert fall == pytest.approx(4000 * 1e-3 / 2, rel=0.03)


def _tuned(roam, data, out):
    words = ["--task", "end", "--set=finetune.optimiser=sac", "--steps", 0, "--data", data]
    roam("finetune", *PLACE, *SMALL, *words, "--out", out)
    return out


def test_a_run_of_ppo_learns_from_a_dataset_and_resumes_after_that_has_moved(own, roam, tmp_path):
    start = own("Homing", steps=8000).path
    roam("collect", start, "--episodes", 50, "--out", tmp_path / "data")
    keys = settings("finetune.steps=200", "finetune.sac={hidden: [16], data_updates: 100}")

    def tune(out, iterations, data, code=0):
        words = ["--task", "reward", "--iterations", iterations, "--data", tmp_path / data]
        return roam("finetune", start, *words, *keys, "--out", tmp_path / out, code=code).stderr

    assert "takes some steps" in tune("none", 0, "data", code=2)
    tune("whole", 5, "data")
    tune("parts", 4, "data")
    (tmp_path / "data").rename(tmp_path / "moved")
    roam("collect", start, "--episodes", 50, "--seed", 5, "--out", tmp_path / "other")
    assert "is not the data that this run began with" in tune("parts", 5, "other", code=2)
    tune("parts", 5, "moved")
    assert files_of(tmp_path / "parts") == files_of(tmp_path / "whole")
    assert "reward_model_error" in metrics(tmp_path / "whole")[-1]


def test_data_of_another_environment_is_refused(roam, explorer, tmp_path):
    words = ["finetune", explorer, "--task", "end", "--out", tmp_path / "run", "--data"]
    other = ROOT / "tests/data/dataset-format-1"
    assert "other observations or actions" in roam(*words, other, code=2).stderr
    assert "dataset.json does not exist" in roam(*words, tmp_path, code=2).stderr
    assert not (tmp_path / "run").exists()


def test_python_acts_as_the_actors_did(roam, explorer, tmp_path):
    roam("collect", explorer, "--episodes", 40, "--out", tmp_path / "data")
    episodes = list(roam_rl.load_dataset(tmp_path / "data"))
    actions = np.concatenate([episode.actions for episode in episodes])
    seen = np.concatenate([episode.observations[:-1] for episode in episodes])
    step = roam_rl.load_policy(explorer).start().observe(seen)
    sound = np.abs(step.outputs) < 3  # Further out, float32 has lost the sample.
    noise = (np.arctanh(actions[sound] / 0.95) - step.outputs[sound]) / np.exp(step.log_std[sound])
    assert_allclose([noise.mean(), noise.std()], [0, 1], atol=0.07)


def test_a_sweep_scores_held_out_cmps_and_gives_the_interquartile_mean(roam, tmp_path):
    (tmp_path / "sweep.yaml").write_text("""
config: Pendulum-v1
seeds: 4
evaluate: false
set:
  choose_defaults: false
  epochs: 0
  rollout.horizon: 20
  logging: {heatmap_episodes: 1, task_episodes: 2}
  env.cmps: [{name: a, kwargs: {g: 1}}, {name: b, kwargs: {g: 9}}, {name: c, weight: 0}]
finetune: {tasks: Pendulum-v1, iterations: 1, scratch: false, set: {finetune.steps: 20}}
""")
    printed = roam(
        "sweep", tmp_path / "sweep.yaml", "--out", tmp_path / "out", "--json", "--jobs", 2
    )
    (row,) = json.loads(printed.stdout)["finetuning"]
    scores = sorted(row["score"]["values"])
    assert row["iqm"]["value"] == pytest.approx(np.mean(scores[1:3]))
    assert scores[0] <= row["iqm"]["low"] < row["iqm"]["value"] < row["iqm"]["high"] <= scores[3]
    assert row["score_worst"]["mean"] < row["score"]["mean"] != row["held_out_score"]["mean"]


TINY = settings(
    "finetune.steps=200",
    "finetune.sac={hidden: [16], batch_size: 32, data_updates: 100, updates_per_step: 0.05}",
)


def test_the_goal_of_one_task_ends_no_episode_of_the_next(roam, explorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spy.py").write_text(
        "def reward(steps):\n"
        "    assert not steps.terminated.any()\n"
        "    return steps.next_observations[:, 0]\n"
    )
    keys = settings("tasks=[{name: near, features: [x], above: [0.2]}]")
    words = ["--task", "near", "--data", "none", "--iterations", 1, "--out", "first"]
    roam("finetune", explorer, *TINY, *keys, *words)
    assert any(episode.terminated for episode in roam_rl.load_dataset("first"))
    keys = settings("tasks=[{name: spy, reward: 'spy:reward'}]")
    said = roam("finetune", "first", *TINY, *keys, "--task", "spy", "--steps", 0).stderr
    assert "read 200 steps of data" in said


def test_data_within_constraints_resumes_to_the_byte(roam, explorer, tmp_path):
    keys = [*TINY, *settings("constraints=[{features: [y], above: [-1]}]")]
    for out, iterations in (("whole", 12), ("parts", 5), ("parts", 12)):
        words = ["--task", "end", "--iterations", iterations, "--out", tmp_path / out]
        roam("finetune", explorer, *keys, *words)
    assert files_of(tmp_path / "parts") == files_of(tmp_path / "whole")


def test_a_run_keeps_to_its_data_and_hands_it_on(roam, explorer, tmp_path):
    words = [*TINY, "--task", "end", "--steps", 0, "--out"]
    roam("finetune", explorer, *words, run := tmp_path / "run")
    config = (run / "config.yaml").read_text()
    roam("train", *MAZE, "--epochs", 1, "--out", tmp_path / "other")
    said = roam("finetune", explorer, *words, run, "--data", tmp_path / "other", code=2).stderr
    assert "is not the data that this run began with" in said
    assert (run / "config.yaml").read_text() == config
    assert f"the data of {explorer}" in roam("finetune", run, *words, tmp_path / "next").stderr


def test_a_budget_that_teaches_nothing_says_so(roam, explorer, tmp_path):
    words = ["finetune", explorer, *TINY, "--task", "end", "--out", tmp_path / "run", "--steps"]
    assert "enough for one epoch of 200 steps" in roam(*words, 100, code=2).stderr
    assert "ends untrained" in roam(*words, 400, "--data", "none").stderr


def test_a_task_gets_the_same_critics_from_a_run_as_from_scratch(roam, tmp_path):
    roam("train", "Pendulum-v1", "--set=algorithm.name=alpha-sac", "--epochs=0", "--out", tmp_path)
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert config["finetune"]["sac"]["hidden"] == config["algorithm"]["sac"]["hidden"] == [128, 128]
