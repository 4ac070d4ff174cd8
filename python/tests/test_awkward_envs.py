"""However a simulator is written, it gets the result of its plainest form, or a clear refusal."""

import numpy as np
import pytest

import roam_rl

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("low", "high"), [(-0.5, 40), (0, 0.002), (300, 900)])
def test_the_actions_bounds_do_not_matter(own, low, high):
    plain, bounded = own("Skater"), own("Skater", low=low, high=high)
    assert bounded.curve("entropy_mean")[:3] == pytest.approx(
        plain.curve("entropy_mean")[:3], abs=0.02
    )


@pytest.mark.parametrize(
    ("shape", "channels"),
    [((12, 12, 3), 3), ((3, 12, 12), 3), ((12, 12), 1), ((4, 12, 12), 4), ((2, 12, 12, 3), 6)],
)
def test_an_image_of_any_layout_gets_convolutions_an_encoder_and_a_heatmap(own, shape, channels):
    run = own("Filmed", steps=1500, horizon=20, shape=shape)
    architecture = roam_rl.load_policy(run.path).architecture
    assert architecture.image == (12, 12, channels)
    assert architecture.input_scale == 1 / 200
    assert "entropy by encoder" in run.log
    assert (run.path / "heatmap.png").exists()


def test_mepol_scales_pixels_too(own):
    keys = "algorithm.name=mepol", "rollout.trajectories=4", "policy.prefit.steps=0"
    run = own("Filmed", *keys, "algorithm.k=4", steps=500, horizon=20, shape=(3, 12, 12))
    assert roam_rl.load_policy(run.path).architecture.input_scale == 1 / 200


@pytest.mark.parametrize("name", ["alpha-ppo", "rnd"])
def test_episodes_grow_longer_where_ending_brings_a_fresh_start(own, name):
    lengths = own("Clumsy", f"algorithm.name={name}", steps=60_000).curve("episode_length")
    assert lengths[-1] > 2 * lengths[0]


def test_falling_scores_lower_than_standing_about(own):
    def entropy(push):
        keys = [f"policy.prefit.target=[0, {push}]", "policy.prefit.steps=300", "policy.log_std=-2"]
        keys += ["policy.prefit.learning_rate=0.01", "policy.prefit.states=100"]
        return own("Clumsy", *keys, steps=0).evaluate("--horizon", 40)["class"]["entropy"]

    assert entropy(-1) < entropy(0) - 1


def test_a_feature_that_starts_as_an_int_is_real(own):
    first, second = (own("Reporting", "env.features=[info.lead]", what=x) for x in ("int", "float"))
    assert first.curve("entropy_mean") == second.curve("entropy_mean")


def test_map_coordinates_keep_their_digits(own, roam, tmp_path):
    near, far = own("Surveyed"), own("Surveyed", east=-3.1e5, north=6.2e6)
    assert far.curve("entropy_mean")[0] == pytest.approx(near.curve("entropy_mean")[0], abs=0.01)
    roam("collect", far.path, "--episodes", 1, "--out", tmp_path / "data")
    (episode,) = roam_rl.load_dataset(tmp_path / "data")
    moved = np.clip(episode.observations[:-1] - [-3.1e5, 6.2e6] + 0.25 * episode.actions, 0, 4)
    assert episode.observations[1:] - [-3.1e5, 6.2e6] == pytest.approx(moved, abs=1e-5)


def test_objects_that_share_a_world_are_refused(own):
    assert "they share one simulator" in own("Crowded", code=2)


def test_a_tensor_that_nobody_named_is_passed_over(own):
    with_tensor, plain = own("Reporting", what="tensor"), own("Skater")
    assert with_tensor.curve("entropy_mean") == plain.curve("entropy_mean")


@pytest.mark.parametrize("optimiser", ["ppo", "trpo"])
def test_the_size_of_rewards_does_not_matter(own, optimiser):
    def tune(pay):
        flags = ["--task", "reward", "--set", f"finetune.optimiser={optimiser}"]
        return own("Homing", command="finetune", flags=flags, steps=10_000, pay=pay)

    usual, tiny = tune(1), tune(2**-17)
    returns = usual.curve("average_return")
    assert returns[-1] > returns[0] + 10
    assert [x * 2**17 for x in tiny.curve("average_return")] == pytest.approx(returns, rel=1e-3)
    assert f"{tiny.curve('average_return')[-1]:.4g}" in tiny.log


def test_an_input_that_never_varied_cannot_derail_the_policy(own):
    start = own("Homing", "env.features=[0, 1]", steps=20_000)

    def first_places(cone):
        agent, rng = roam_rl.load_policy(start.path).start(), np.random.default_rng(0)
        return [agent.act([place, place, *cone], rng=rng) for place in (0.4, 0.6, 0.9)]

    assert np.array(first_places([-50, 1])) == pytest.approx(np.array(first_places([3, 3])))
    flags = ["--task", "reward", "--init", start.path]
    tuned = own("Homing", command="finetune", flags=flags, steps=30_000, cone=[0.5, 3.5])
    assert tuned.curve("success_rate")[-1] > 0.8


def test_an_explorer_does_not_see_the_goal_and_fine_tuning_finds_a_new_one(own):
    def action(run, goal):
        agent = roam_rl.load_policy(run.path).start()
        return agent.act([0.4, 0.4, *goal], rng=np.random.default_rng(0)).tolist()

    start = own("Delivering", steps=40_000)
    assert start.config["algorithm"]["ignore_inputs"] == [2, 3]
    assert action(start, [2.95, 3.05]) == action(start, [3.05, 2.95])
    flags = ["--task", "reward", "--init", start.path]
    tuned = own("Delivering", command="finetune", flags=flags, steps=40_000, goal=[1, 3])
    assert tuned.curve("success_rate")[0] < 0.4
    assert tuned.curve("success_rate")[-1] > 0.8
    assert action(tuned, [0.95, 3.05]) != action(tuned, [1.05, 2.95])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["algorithm.ignore_inputs=[2]"], "below the observation's width of 2"),
        (["algorithm.ignore_inputs=[1]", "policy.clip_inputs=false"], "needs policy.normalise"),
    ],
)
def test_inputs_that_cannot_be_ignored_are_refused(own, keys, message):
    assert message in own("Skater", *keys, code=2)


def test_the_old_gym_package_is_named(roam, tmp_path):
    (tmp_path / "gym").mkdir()
    (tmp_path / "gym/core.py").write_text("class Env: pass")
    (tmp_path / "old.py").write_text("from gym.core import Env\nclass Rink(Env): pass")
    (tmp_path / "old.yaml").write_text("env: {type: gymnasium, id: 'old:Rink'}")
    errors = roam("train", tmp_path / "old.yaml", "--out", tmp_path / "run", code=2).stderr
    assert "the old package gym" in errors
    assert "GymV26CompatibilityV0" in errors


def test_a_warning_on_every_step_is_shown_once(own):
    assert own("Nagging").log.count("DeprecationWarning: this is going away") == 1
