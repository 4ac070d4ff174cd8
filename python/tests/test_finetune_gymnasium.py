"""The real `roam finetune`, on the rewards of environments that the Python server runs."""

import pytest
from small_runs import metrics, write_config

from roam_rl import load_policy


def test_cart_pole_learns_its_own_reward(roam, tmp_path):
    finetune = {"steps": 500, "horizon": 100, "iterations": 10}
    config = write_config(tmp_path, {"id": "CartPole-v1"}, finetune=finetune)
    roam("finetune", config, "--task", "reward", "--out", tmp_path / "run")
    lines = metrics(tmp_path / "run")
    # Every step earns 1.
    for line in lines:
        assert line["average_return"] * line["episodes"] == pytest.approx(500)
    assert lines[-1]["average_return"] > 1.5 * lines[0]["average_return"]


def test_a_goal_of_the_config_is_learnt_from_a_pre_trained_run(roam, tmp_path):
    config = write_config(
        tmp_path,
        {"id": "toy_envs:make", "features": ["info.position"]},
        tasks=[{"name": "east", "features": ["info.position.0"], "above": 0.6}],
        finetune={"steps": 400, "horizon": 10, "iterations": 10},
    )
    pre, run = tmp_path / "pre", tmp_path / "run"
    roam("train", config, "--out", pre)
    roam("finetune", config, "--task", "east", "--init", pre, "--out", run)
    lines = metrics(run)
    # The goal's reward takes the place of the environment's, which is at least 0.5 a step.
    assert all(line["average_return"] == line["success_rate"] for line in lines)
    assert lines[-1]["success_rate"] > lines[0]["success_rate"] + 0.3
    assert load_policy(run).outputs([0, 0])[0] > load_policy(pre).outputs([0, 0])[0]
