"""Rewards in Python, through the real command."""

import json
import shutil

import pytest
from env_client import ROOT, TESTS
from small_runs import metrics, settings

SMALL_SAC = "{hidden: [32, 32], batch_size: 64, warmup_steps: 0}"


@pytest.fixture
def config(tmp_path):
    shutil.copy(TESTS / "own_rewards.py", tmp_path)
    shutil.copy(ROOT / "examples/rewards/count_bonus.py", tmp_path)
    path = tmp_path / "maze.yaml"
    path.write_text(
        "env: {type: point-maze, maze: a}\n"
        "rollout: {trajectories: 10}\n"
        "logging: {noise_episodes: 0}\n"
        "tasks: [{name: south, reward: 'own_rewards:southward'}]\n"
    )
    return path


def intrinsic(name):
    return settings(f"algorithm={{name: python, reward: '{name}'}}")


@pytest.mark.parametrize("optimiser", ["schedule_epochs: 0", f"optimiser: sac, sac: {SMALL_SAC}"])
def test_a_class_keeps_its_state_across_a_resume(roam, config, tmp_path, optimiser):
    keys = settings(f"algorithm={{name: python, reward: 'count_bonus:CountBonus', {optimiser}}}")
    for out, epochs in (("whole", 4), ("parts", 2), ("parts", 4)):
        roam("train", config, *keys, "--epochs", epochs, "--out", tmp_path / out)
    whole, parts = (tmp_path / out for out in ("whole", "parts"))
    assert (whole / "policy.safetensors").read_bytes() == (
        parts / "policy.safetensors"
    ).read_bytes()
    cells = [epoch["reward_cells"] for epoch in metrics(parts)]
    assert cells == sorted(cells) == [epoch["reward_cells"] for epoch in metrics(whole)]


def test_a_batch_holds_what_the_manual_says(roam, config, tmp_path):
    roam("train", config, *intrinsic("own_rewards:checked"), "--epochs", 1, "--out", tmp_path / "r")
    assert len(metrics(tmp_path / "r")) == 1


def test_a_function_is_a_task_to_train_on_and_to_evaluate(roam, config, tmp_path):
    keys = settings("finetune.optimiser=sac", f"finetune.sac={SMALL_SAC}")
    roam("finetune", config, "--task", "south", "--steps", 5000, *keys, "--out", tmp_path / "r")
    result = json.loads(roam("eval", tmp_path / "r", "--json", "--mean-action").stdout)
    # Straight down the first corridor is worth about 213.
    assert metrics(tmp_path / "r")[0]["average_return"] < 150
    assert result["task"]["average_return"] > 200


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("misspelt", 1, 'own_rewards.py", line'),
        ("misspelt", 1, "there is no feature 'yy'"),
        ("scalar", 1, "expected a number for each of the 500 steps, got shape ()"),
        ("forgetful", 1, "got None"),
        ("infinite", 1, "it gave inf for step 0"),
        ("fatal", 1, "its Python process has died"),
        ("Locked", 1, "saving its state raised TypeError"),
        ("Holding", 1, "a checkpoint takes only numbers"),
        ("southwards", 2, "did you mean 'southward'?"),
    ],
)
def test_a_mistake_reaches_the_user(roam, config, tmp_path, name, code, said):
    words = ["train", config, *intrinsic(f"own_rewards:{name}"), "--out", tmp_path / "r"]
    assert said in roam(*words, "--epochs", 1, code=code).stderr


def test_someone_elses_run_needs_trust_for_its_reward(roam, config, tmp_path, monkeypatch):
    roam("finetune", config, "--task", "south", "--iterations", 0, "--out", tmp_path / "r")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another-user"))
    words = ["eval", tmp_path / "r", "--no-noise"]
    assert "the reward 'own_rewards:southward'" in roam(*words, code=2).stderr
    assert "south" in roam(*words, "--trust").stdout


def test_a_reward_on_the_command_line_needs_no_trust_and_earns_the_run_none(
    roam, tmp_path, monkeypatch
):
    run, work = tmp_path / "run", tmp_path / "work"
    roam("train", "point-maze", "--epochs", 0, "--out", run)
    (run / "own_rewards.py").write_text("raise SystemExit('the run was imported from')")
    work.mkdir()
    shutil.copy(TESTS / "own_rewards.py", work)
    task = settings("tasks=[{name: south, reward: 'own_rewards:southward'}]")
    words = ["finetune", run, "--task", "south", *task, "--data", "none", "--iterations", 0]

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(run)
    assert "add --trust" in roam(*words, "--out", tmp_path / "tuned", code=2).stderr
    monkeypatch.chdir(work)
    roam(*words, "--out", tmp_path / "tuned")
    monkeypatch.chdir(run)
    assert "south" in roam("eval", tmp_path / "tuned", "--no-noise").stdout
