"""What roam chooses for an environment that it has never seen, and what it says of the result."""

import json

import numpy as np
import pytest

import roam_rl

pytestmark = pytest.mark.slow


def test_an_id_and_a_budget_are_enough_and_the_stored_config_repeats_the_run(roam, tmp_path):
    first, again = tmp_path / "first", tmp_path / "again"
    log = roam("train", "Pendulum-v1", "--steps", 10_000, "--out", first).stderr
    assert "rollout.horizon: 200" in log
    assert 9000 < roam_rl.Run(first).metrics[-1]["env_steps"] <= 10_000
    roam("train", first / "config.yaml", "--out", again)
    assert (again / "policy.safetensors").read_bytes() == (
        first / "policy.safetensors"
    ).read_bytes()


def test_a_larger_budget_extends_a_run_with_the_choices_that_it_made(own, roam):
    run = own("Skater")
    before = run.curve("entropy_mean")
    roam("train", run.path.with_suffix(".yaml"), "--steps", 20_000, "--out", run.path)
    assert run.curve("entropy_mean")[: len(before)] == before
    steps = run.curve("env_steps")
    (batch,) = set(np.diff(steps))
    assert 20_000 - batch < steps[-1] <= 20_000


def test_a_much_larger_budget_is_told_that_the_run_keeps_its_small_batches(own, roam):
    run = own("Skater", steps=1000)
    words = ["train", run.path.with_suffix(".yaml"), "--steps", 6000, "--out", run.path]
    assert "chose for a smaller budget" in roam(*words).stderr


def test_a_fixed_start_is_not_taken_for_a_scattered_one(roam, tmp_path):
    said = roam("train", "FrozenLake-v1", "--steps", 4000, "--out", tmp_path).stderr
    assert "chose rollout.trajectories" in said
    assert "episodes start all over" not in said


def test_a_limit_that_cannot_be_kept_or_found_is_reported(own):
    assert "broke a constraint" in own("Skater", "constraints=[{features: [0], above: 99}]").log
    said = own("Skater", "constraints=[{features: [info.nothing], above: 0}]", code=2)
    assert "constraints: " in said
    assert "extra_features" not in said


def test_a_budget_that_holds_no_epoch_is_refused(own):
    assert "expected enough for one epoch" in own("Skater", steps=30, code=2)


@pytest.mark.parametrize(("name", "kwargs"), [("timed", {"limit": 37}), ("Tiring", {})])
def test_the_horizon_is_the_environments_time_limit(own, name, kwargs):
    run = own(name, horizon=None, **kwargs)
    assert run.config["rollout"]["horizon"] == run.evaluate()["horizon"] == 37


def test_alpha_is_1_for_one_cmp_alone(own):
    assert own("Skater").config["algorithm"]["alpha"] == 1
    assert own("Skater", "env.cmps=[{ranges: {glide: [0, 0.5]}}]").config["algorithm"]["alpha"] < 1


def test_actions_are_held_where_noise_cancels_itself_unless_a_key_says_otherwise(own):
    sizes = {"steps": 60_000, "horizon": 200, "glide": 0.95}
    assert own("Skater", **sizes).config["policy"]["hold"] >= 4
    assert own("Skater", "policy.hold=1", **sizes).config["policy"]["hold"] == 1


def test_episodes_that_start_anywhere_each_learn_to_cover_the_ground(own, roam, tmp_path):
    def extent(run):
        roam("collect", run.path, "--episodes", 50, "--out", out := tmp_path / f"{run.path.name}s")
        return np.mean([np.ptp(each.observations, axis=0) for each in roam_rl.load_dataset(out)])

    assert own("Skater", steps=20_000).config["rollout"]["group_size"] > 1
    chosen = own("Scattered", steps=60_000)
    pooled = own("Scattered", "rollout.group_size=50", steps=60_000)
    assert chosen.config["rollout"]["group_size"] == 1
    assert extent(chosen) > 1.2 * extent(pooled)


def test_a_body_that_noise_topples_starts_with_less_of_it(own):
    sturdy, frail = (own("Jointed", steps=20_000, frail=each) for each in (False, True))
    assert frail.config["policy"]["log_std"] < sturdy.config["policy"]["log_std"]
    assert frail.evaluate()["noise"]["beats_noise"]


def test_features_are_the_positions_in_info(own):
    features = own("Reporting", what="places").config["algorithm"]["features"]
    assert features == ["info.x_position", "info.y_position"]


def test_other_features_are_standardised_without_what_the_agent_cannot_move(own):
    algorithm = own("Instrumented").config["algorithm"]
    assert algorithm["features"] == ["obs.0", "obs.3"]
    assert algorithm["feature_scales"][0] / algorithm["feature_scales"][1] == pytest.approx(
        1000, rel=0.4
    )
    assert np.prod(algorithm["feature_scales"]) == pytest.approx(1, rel=0.1)


def test_an_object_is_recognised_and_moved(own, roam, tmp_path):
    def share_moved(run):
        roam("collect", run.path, "--episodes", 50, "--out", out := tmp_path / f"{run.path.name}s")
        stones = np.array([each.observations[[0, -1], 2:] for each in roam_rl.load_dataset(out)])
        return np.mean(np.linalg.norm(stones[:, 1] - stones[:, 0], axis=1) > 0.1)

    run = own("Curling", "env.features=[obs]", steps=60_000)
    assert run.config["algorithm"]["objects"] == ["obs.2", "obs.3"]
    assert share_moved(run) > 0.7
    assert share_moved(own("Curling", "env.features=[obs]", steps=0)) < 0.3


@pytest.mark.parametrize(("name", "steps"), [("alpha-ppo", 100_000), ("rnd", 250_000)])
def test_a_constraint_keeps_exploration_within_it(own, name, steps):
    keys = [f"algorithm.name={name}", "constraints=[{features: [0], below: 1}]"]
    noise = own("Skater", *keys, steps=steps).evaluate("--horizon", 40)["noise"]
    assert noise["policy"]["violation_share"] < 0.02
    assert noise["uniform"]["violation_share"] > 0.1


def test_a_constraint_may_bound_what_entropy_is_not_measured_on(own):
    run = own("Reporting", "constraints=[{features: [info.lead], above: 9}]", what="float")
    assert set(run.curve("violation_share")) == set(run.curve("violation_share_worst")) == {1}


def test_training_evaluation_and_the_report_set_the_policy_beside_noise(own, roam):
    run = own("Skater", steps=60_000)
    stored = json.loads((run.path / "noise.json").read_text())
    assert stored["beats_noise"]
    assert stored["policy"]["entropy"] > max(stored[x]["entropy"] for x in ("uniform", "pink"))
    assert stored["verdict"] in run.log
    assert "pink noise" in roam("eval", run.path, "--episodes", 10).stdout
    roam("report", run.path)
    assert "pink noise" in (run.path / "report.html").read_text().lower()


def test_a_policy_that_stands_still_is_called_no_better_than_noise(own):
    run = own("Skater", "policy.log_std=-7", steps=2000)
    assert "warning: The policy is no better than noise" in run.log
    assert not run.evaluate("--episodes", 10)["noise"]["beats_noise"]


def test_fine_tuning_says_when_it_has_never_seen_a_reward(own):
    job = {"command": "finetune", "flags": ["--task", "reward"], "steps": 2000}
    assert "has never seen a reward" in own("Skater", **job).log
    assert "has never seen a reward" not in own("Homing", **job).log


def test_fine_tuning_counts_the_environments_own_success(own):
    job = {"command": "finetune", "flags": ["--task", "reward"], "steps": 2000}
    assert min(own("Homing", cone=[0.4, 0.4], **job).curve("success_rate")) > 0.9
    assert set(own("Homing", cone=[9, 9], **job).curve("success_rate")) == {0}
