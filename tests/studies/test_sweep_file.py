"""From a sweep's file and flags to its jobs, without running any."""

import json
import shlex
from itertools import pairwise

import pytest
from study_support import ROOT, STORED_RUN, roam


def dry_run(folder, text, *flags):
    (folder / "s.yaml").write_text(text)
    jobs = json.loads(roam("sweep", "s.yaml", "--dry-run", "--json", *flags, cwd=folder).stdout)
    assert not (folder / "runs").exists()
    return {job["result"].removeprefix("runs/s/"): job["command"] for job in jobs["jobs"]}


def settings(command):
    return dict(value.split("=", 1) for flag, value in pairwise(command) if flag == "--set")


def option(command, flag):
    return command[command.index(flag) + 1] if flag in command else None


def test_a_shared_key_goes_to_the_jobs_that_read_it(tmp_path):
    text = """
variants: [config: slope, config: slope-fast]
set: {algorithm: {max_steps: 2, clip: 0.1}, policy.log_std: 0}
evaluate: false
finetune: {tasks: gwn/goal-0, from: slope}
"""
    assert {job: set(settings(words)) for job, words in dry_run(tmp_path, text).items()} == {
        "pretrain/slope/seed-0": {"algorithm.max_steps", "policy.log_std"},
        "pretrain/slope-fast/seed-0": {"algorithm.clip", "policy.log_std"},
        "finetune/slope/gwn_goal-0/seed-0": set(),
        "finetune/scratch/gwn_goal-0/seed-0": {"policy.log_std"},
    }
    assert len(dry_run(tmp_path, text, "--variant", "slope-fast")) == 1


def test_seeds_times_grids_times_tasks(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: slope")
    jobs = dry_run(
        tmp_path,
        f"""
config: slope
seeds: [3, 5..6]
set: {{epochs: 7, rollout: {{horizon: 30}}, finetune.steps: 99}}
grid: {{algorithm.k: [4, 8]}}
variants:
  - {{name: a, grid: {{algorithm.alpha: [0.5, 1.0]}}}}
  - config: mine.yaml
  - {{name: old, run: {STORED_RUN}}}
evaluate:
  - {{name: far, variants: old, horizon: [50, 20], weights: {{gwn: '1'}}, episodes: 5}}
finetune:
  tasks: "{{gwn,gws}}/goal-{{0..1}}"
  seeds: [5, 9]
  from: [mine, old]
  iterations: 2
""",
    )
    trained = [f"a_algorithm.alpha={a}_algorithm.k={k}" for a in (0.5, 1) for k in (4, 8)]
    mine = ["mine_algorithm.k=4", "mine_algorithm.k=8"]
    assert set(jobs) == (
        {f"pretrain/{name}/seed-{seed}" for name in trained + mine for seed in (3, 5, 6)}
        | {f"evaluations/old/seed-0/far-h{horizon}.json" for horizon in (20, 50)}
        | {
            f"finetune/{name}/{cmp}_goal-{goal}/seed-{seed}"
            for name in [*mine, "old", "scratch"]
            for cmp in ("gwn", "gws")
            for goal in (0, 1)
            for seed in (5, 9)
        }
    )
    assert settings(jobs[f"pretrain/{trained[1]}/seed-5"]) == {
        "epochs": "7",
        "rollout.horizon": "30",
        "algorithm.alpha": "0.5",
        "algorithm.k": "8",
    }
    flags = jobs["evaluations/old/seed-0/far-h20.json"][-3:]
    assert flags == ["--episodes=5", "--horizon=20", "--weight=gwn=1"]

    def tuned(name, seed):
        return jobs[f"finetune/{name}/gws_goal-1/seed-{seed}"]

    assert option(tuned(mine[0], 5), "--init") == f"runs/s/pretrain/{mine[0]}/seed-5"
    assert option(tuned(mine[0], 9), "--init") == f"runs/s/pretrain/{mine[0]}/seed-3"
    assert option(tuned("scratch", 9), "--init") is None
    assert settings(tuned("old", 9)) == {"finetune.steps": "99", "finetune.iterations": "2"}


def test_flags_shrink_a_sweep_but_keep_what_makes_its_variants(tmp_path):
    jobs = dry_run(
        tmp_path,
        """
config: slope
seeds: {0..9}
set: {rollout.horizon: 30}
variants:
  - {name: short, set: {rollout.horizon: 10}}
  - {name: random, set: {epochs: 0}}
  - {name: dropped}
finetune: {tasks: gwn/goal-0, seeds: 1, scratch: [short], from: short}
""",
        *shlex.split(
            "--seeds 4,7 --epochs 2 --iterations 3 --episodes 5 --set rollout.horizon=20"
            " --task 'gws/goal-{8..9}' --variant short --variant random --variant scratch"
        ),
    )
    assert len(jobs) == 2 * 2 * 2 + 2 * 2
    assert settings(jobs["pretrain/short/seed-7"]) == {"rollout.horizon": "10", "epochs": "2"}
    assert settings(jobs["pretrain/random/seed-4"]) == {"rollout.horizon": "20", "epochs": "0"}
    assert jobs["evaluations/random/seed-4/default.json"][-1] == "--episodes=5"
    scratch = jobs["finetune/scratch_short/gws_goal-9/seed-4"]
    assert settings(scratch) == {"rollout.horizon": "10", "finetune.iterations": "3"}


def test_any_name_gives_a_folder_of_its_own_within_the_sweep(tmp_path):
    names = ["..", "../../up", "/", "-rf", "$(touch x)", "斜面", "平面", "x" * 400, "x" * 401]
    sweep = {"config": "slope", "evaluate": False, "variants": [{"name": n} for n in names]}
    folders = [result.split("/") for result in dry_run(tmp_path, json.dumps(sweep))]
    assert len(folders) == len(names)
    for top, name, seed in folders:
        assert (top, seed) == ("pretrain", "seed-0")
        assert name[0].isalnum()
        assert shlex.quote(name) == name
        assert len(name) < 120


@pytest.mark.slow
def test_the_shipped_sweeps_are_built_in_and_pass_their_checks(tmp_path):
    listed = [sweep["name"] for sweep in json.loads(roam("sweep", "--json").stdout)["sweeps"]]
    assert listed == sorted(path.stem for path in (ROOT / "sweeps").glob("*.yaml"))
    counts = {
        name: len(roam("sweep", name, "--dry-run", cwd=tmp_path).stdout.splitlines())
        for name in listed
    }
    assert counts["mazes"] == 7 * 2 * 5
    assert counts["walker-tasks"] == 3 * (1 + 3 * 2)
    assert counts["figure-8.3a"] == 8 * 9 * 2
    assert counts["figure-9.3"] == 3 * 2 + 4 * 100
    assert counts["figure-9.4b"] == 10 * 2 * 2 + 3 * 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 3", "s.yaml:2: seed: unknown key; did you mean 'seeds'?"),
        ("variants: [{name: a, seeds: 2}]", "all variants share the top level's 'seeds'"),
        ("epochs: 5", "s.yaml:2: epochs: a config key goes under 'set'"),
        ("variants: [{name: a, algorithm.alpha: 1}]", "as in set: {algorithm.alpha: ...}"),
        ("finetune: {tasks: gwn/goal-0, steps: 9}", "as in set: {finetune.steps: ...}"),
        ("finetune: {task: gwn/goal-0}", "did you mean 'tasks'?"),
        ("finetune: {tasks: gwn/goal-0, set: {epochs: 5}}", "use finetune.iterations"),
        ("finetune:\n  tasks: {gws,gwn}/goal-0", "a name with braces needs quotes"),
        ("evaluate: {weights: {gwn: much}}", "expected a number of at least 0, got 'much'"),
        ("format: 2", "format 2 needs a newer roam"),
        ("set: {seed: 1}", "s.yaml:2: a sweep sets the seed"),
        ("variants: [{name: a b}, {name: A/b}]", "'a b' and 'A/b' would share a folder"),
        ("variants: [{name: a}, {name: b, run: gone}]", "gone is not a run folder"),
        ("grid: {algorithm.alpha: [1, 2]}", "s.yaml:2: algorithm.alpha: expected a number in"),
        ("grid: {algorithm.clip: [0.1, 0.2]}", "s.yaml:2: algorithm.clip: has no effect"),
        ("set: {algorithm.optimiser: trpo}", "s.yaml:2: algorithm.optimiser: has no effect"),
        ("finetune: {tasks: gwn/goal-0, set: {algorithm.k: 3}}", "read only when pre-training"),
        (
            "variants: [config: slope, config: slope-fast]\ngrid: {algorithm.clip: [0.1, 0.2]}",
            "variant 'slope algorithm.clip=0.1': s.yaml:3: algorithm.clip: has no effect",
        ),
        ("grid: {algorithm.features: [[x], [z]]}", "unknown feature 'z'"),
        ("evaluate: {weights: {gwx: 1}}", "s.yaml:2: unknown CMP 'gwx'"),
        ("evaluate: {horizon: [2, 50]}", "horizon: expected at least 7"),
        ("finetune: {tasks: 'gwn/goal-{49..50}'}", "unknown task 'gwn/goal-50'"),
        ("finetune: {tasks: [gwn/goal-{0..9}]}", "a name with braces needs quotes"),
        ("finetune: {tasks: gwn/goal-0, from: slop}", "did you mean 'slope'?"),
        ("set: {algorithm.name: maxent}\nfinetune: {tasks: gwn/goal-0}", "a mixture of policies"),
    ],
)
def test_a_mistake_is_found_before_anything_is_written(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(f"config: slope\n{text}\n")
    assert message in roam("sweep", "s.yaml", cwd=tmp_path, code=2).stderr
    assert not (tmp_path / "runs").exists()


def test_braces_are_not_blamed_for_another_line(tmp_path):
    (tmp_path / "s.yaml").write_text("finetune:\n  tasks: gwn/goal-{0..9}\nset:\n\tepochs: [3]\n")
    message = roam("sweep", "s.yaml", cwd=tmp_path, code=2).stderr
    assert "s.yaml:4: not valid YAML" in message
    assert "braces" not in message


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert (
        "holds files but no sweep" in roam("sweep", "figure-9.2", "--out", tmp_path, code=2).stderr
    )


def test_a_flag_may_not_replace_the_section_that_holds_the_task():
    flags = ("--set", "finetune={steps: 300}", "--dry-run")
    assert "drop the sweep's task" in roam("sweep", "figure-9.3", *flags, code=2).stderr
