"""Sweeps that really run, at the smallest size."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from study_support import DATA, ROAM, STORED_RUN, margin, metric, read_page, roam, traces

SMALL = {
    "epochs": 2,
    "threads": 1,
    "rollout": {"trajectories": 10, "horizon": 20},
    "policy": {"hidden": [4], "prefit.steps": 0},
    "logging.heatmap_episodes": 1,
    "finetune": {"steps": 100, "horizon": 20, "iterations": 2},
    "tasks": [{"name": "near", "features": ["x"], "above": -0.6}],
}
WHOLE = {
    "config": "slope",
    "seeds": 2,
    "set": SMALL,
    "evaluate": {"episodes": 5, "horizon": 30, "weights": {"gwn": 1}},
    "finetune": {"tasks": "near", "seeds": 1},
}


def write(folder, sweep):
    (folder / "s.yaml").write_text(json.dumps(sweep))


def sweep(folder, *flags, code=0):
    return roam("sweep", "s.yaml", "--out", "out", *flags, cwd=folder, code=code)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    write(folder, WHOLE)
    (folder / "stdout.txt").write_text(sweep(folder, "--jobs", 2).stdout)
    return folder


@pytest.fixture
def moved(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def test_one_command_trains_evaluates_fine_tunes_and_reports(finished):
    out = finished / "out"
    summary = json.loads((out / "summary.json").read_text())
    files = [out / f"evaluations/slope/seed-{seed}/default-h30.json" for seed in range(2)]
    stored = [json.loads(file.read_text())["result"] for file in files]
    flags = ["--episodes", 5, "--horizon", 30, "--weight", "gwn=1", "--no-noise", "--json"]
    assert json.loads(roam("eval", out / "pretrain/slope/seed-1", *flags).stdout) == stored[1]

    entropies = [result["envs"]["gwn"]["entropy"] for result in stored]
    assert [row["cmp"] for row in summary["evaluations"]] == ["gwn", "(class)"]
    assert summary["evaluations"][0]["entropy"]["values"] == entropies
    printed = (finished / "stdout.txt").read_text()
    assert f"{np.mean(entropies):.3f} ± {margin(entropies):.3f}" in printed
    assert printed.endswith("\nout/report.html\n")

    curves = traces(read_page(out / "report.html"), "Fine-tuning", "near")
    assert [row["variant"] for row in summary["finetuning"]] == ["slope", "scratch"]
    for row in summary["finetuning"]:
        returns = metric(out / "finetune" / row["variant"] / "near/seed-0", "average_return")
        assert [row["first_return"]["mean"], row["final_return"]["mean"]] == returns
        assert curves[row["variant"]]["mean"] == pytest.approx(returns)
    assert summary["notes"] == []


def test_a_grown_file_runs_only_what_is_new_even_in_a_moved_folder(moved):
    before = {path: stamp for path, stamp in stamps(moved).items() if "seed-" in str(path)}
    existing = shutil.copytree(STORED_RUN, moved / "old")
    untouched = stamps(existing)
    write(moved, WHOLE | {"variants": [{"name": "slope"}, {"name": "old", "run": "old"}]})
    done = sweep(moved, "--json", "--jobs", 2)
    assert "of which 2 still to run" in done.stderr
    assert stamps(moved / "out").items() > before.items()
    assert stamps(existing) == untouched
    summary = json.loads(done.stdout)
    assert [row["variant"] for row in summary["finetuning"]] == ["slope", "old", "scratch"]


def test_more_epochs_redo_what_came_from_the_old_policy_and_keep_it(moved):
    out = moved / "out"
    tuned = "finetune/slope/near/seed-0/policy.safetensors"
    evaluation = out / "evaluations/slope/seed-0/default-h30.json"
    old_policy, old_scores = (out / tuned).read_bytes(), evaluation.read_text()
    scratch = stamps(out / "finetune/scratch")
    done = sweep(moved, "--set", "epochs=3", "--seeds", 1, "--jobs", 2, "--json")
    assert len(metric(out / "pretrain/slope/seed-0", "epoch")) == 3
    assert evaluation.read_text() != old_scores
    assert (out / "superseded" / tuned).read_bytes() == old_policy != (out / tuned).read_bytes()
    assert stamps(out / "finetune/scratch") == scratch
    assert json.loads(done.stdout)["notes"] == []


def test_unfinished_fine_tuning_resumes_in_a_moved_folder(moved):
    run = moved / "out/finetune/slope/near/seed-0"
    before = (run / "metrics.jsonl").read_text()
    sweep(moved, "--iterations", 3, "--seeds", 1)
    assert (run / "metrics.jsonl").read_text().startswith(before)
    assert metric(run, "epoch") == [1, 2, 3]
    assert not (moved / "out/superseded").exists()


@pytest.mark.parametrize("name", ["sweep.json", "summary.json"])
def test_a_users_file_is_not_replaced(moved, name):
    (moved / "out" / name).write_text('{"mine": 1}')
    before = stamps(moved)
    assert f"{name} was not written by a sweep" in sweep(moved, code=2).stderr
    assert stamps(moved) == before


def test_a_stored_sweep_is_done_and_can_grow(tmp_path):
    out = shutil.copytree(DATA / "sweep-format-1", tmp_path / "out")
    run = out / "pretrain/car/seed-0"
    # With every key written out, it does not depend on today's defaults.
    shutil.copy(run / "config.yaml", tmp_path / "car.yaml")
    finetune = {"tasks": "near", "scratch": False}
    write(tmp_path, {"config": "car.yaml", "evaluate": {"episodes": 5}, "finetune": finetune})
    assert "3 jobs in out, of which 0 still to run" in sweep(tmp_path, "--dry-run").stderr
    sweep(tmp_path, "--iterations", 3)
    assert metric(out / "finetune/car/near/seed-0", "epoch") == [1, 2, 3]
    assert not (out / "superseded").exists()
    before = metric(run, "entropy_mean")
    assert json.loads(sweep(tmp_path, "--set", "epochs=3", "--json").stdout)["notes"] == []
    assert metric(run, "entropy_mean")[:-1] == before


def test_results_of_a_replaced_policy_are_not_reported(moved):
    runs = moved / "out/pretrain/slope"
    shutil.copy(runs / "seed-1/policy.safetensors", runs / "seed-0")
    summary = json.loads(roam("report", moved / "out", "--json").stdout)
    assert [note["text"] for note in summary["notes"]] == [
        "the evaluation default-h30.json is out of date",
        "left out: the policy that it began with has changed since",
    ]
    assert summary["evaluations"][0]["seeds"] == 1
    assert [row["variant"] for row in summary["finetuning"]] == ["scratch"]


def test_a_changed_setting_is_refused_and_nothing_is_touched(moved):
    before = stamps(moved)
    message = sweep(moved, "--set", "algorithm.k=5", code=2).stderr
    assert "--set algorithm.k: algorithm.k: out/pretrain/slope/seed-0 holds a different" in message
    assert stamps(moved) == before


def test_a_failed_run_loses_only_what_needs_it(moved):
    out = moved / "out"
    shutil.rmtree(out / "pretrain/slope/seed-0/checkpoints")
    shutil.rmtree(out / "evaluations")
    done = sweep(moved, "--json", code=1)
    summary = json.loads(done.stdout)
    note = summary["notes"][0]
    assert note["folder"] == "out/pretrain/slope/seed-0"
    assert "has a policy but no checkpoint" in note["text"]
    assert "Skipped 2 jobs" in note["text"]
    assert summary["evaluations"][0]["seeds"] == 1
    assert read_page(out / "report.html")["notes"][0] == note
    assert "1 job failed" in done.stderr


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def locked(folder):
    descriptor = os.open(folder / ".lock", os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def is_free(folder):
    with contextlib.suppress(BlockingIOError), locked(folder):
        return True
    return False


@contextlib.contextmanager
def endless_sweep(folder):
    words = [ROAM, "sweep", "s.yaml", "--out", "out", "--set", "epochs=1000000"]
    with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_ctrl_c_and_a_kill_end_the_jobs_and_lose_nothing(tmp_path):
    write(tmp_path, {"config": "slope", "set": SMALL, "evaluate": False})
    run = tmp_path / "out/pretrain/slope/seed-0"

    def epochs():
        file = run / "metrics.jsonl"
        return file.read_text().count("\n") if file.exists() else 0

    with endless_sweep(tmp_path) as process:
        wait_for(lambda: epochs() >= 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "To resume, run the same command again" in process.stderr.read()
    stopped_at = epochs()
    with endless_sweep(tmp_path) as process:
        wait_for(lambda: epochs() > stopped_at + 1)
        process.kill()
    # A job that lived on would hold the run's lock.
    wait_for(lambda: is_free(run))

    target = epochs() + 1
    sweep(tmp_path, "--set", f"epochs={target}")
    assert metric(run, "epoch") == list(range(1, target + 1))
    roam("train", run / "config.yaml", "--out", tmp_path / "direct")
    policies = [folder / "policy.safetensors" for folder in (run, tmp_path / "direct")]
    assert policies[0].read_bytes() == policies[1].read_bytes()


def test_two_sweeps_cannot_share_a_folder(moved):
    with locked(moved / "out"):
        assert "in use by another sweep" in sweep(moved, code=2).stderr


def test_tasks_that_learn_from_their_starts_replay_go_on(tmp_path):
    tiny = {"hidden": [4], "batch_size": 8, "warmup_steps": 0, "updates_per_step": 0.1}
    keys = {
        "epochs": 1,
        "algorithm.sac": tiny,
        "finetune": {"steps": 100, "sac": tiny | {"data_updates": 0}},
        "tasks": [{"name": "near", "features": ["x"], "above": 0.2}],
    }
    tuning = {"tasks": "near", "scratch": False}
    write(tmp_path, {"config": "point-maze", "set": keys, "evaluate": False, "finetune": tuning})
    for iterations in (1, 2):
        sweep(tmp_path, "--iterations", iterations)
    (run,) = tmp_path.glob("out/finetune/*/near/seed-0")
    assert "/replay" in (run / "config.yaml").read_text()
    assert len((run / "metrics.jsonl").read_text().splitlines()) == 2
