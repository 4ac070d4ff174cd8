"""A run's event file, read by the real tensorboard package."""

import numpy as np
from small_runs import metrics, small_preset
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

SMALL_TASK = {"task": "gws/goal-9", "steps": 200, "horizon": 20}


def numbers(record, prefix=""):
    for key, value in record.items():
        if isinstance(value, dict):
            yield from numbers(value, f"{prefix}{key}/")
        elif type(value) in (int, float) and prefix + key != "epoch":
            yield prefix + key, value


def events_of(run):
    """Holds them to metrics.jsonl, and returns each tag's steps."""
    expected = {}
    for line in metrics(run):
        for tag, value in numbers(line):
            expected.setdefault(tag, []).append((line["epoch"], np.float32(value)))
    # Purging would hide a step that was written twice.
    events = EventAccumulator(str(run / "tensorboard"), purge_orphaned_data=False).Reload()
    found = {
        tag: [(each.step, each.value) for each in events.Scalars(tag)]
        for tag in events.Tags()["scalars"]
    }
    assert found == expected
    return {tag: [step for step, _ in points] for tag, points in found.items()}


def test_pre_training_and_resuming(roam, tmp_path):
    run = tmp_path / "run"
    train = ("train", small_preset(tmp_path, "slope"), "--out", run, "--epochs")
    roam(*train, 2)
    before = events_of(run)
    assert {"entropy_mean", "entropy_by_env/gws", "phase_seconds/rollout"} <= before.keys()

    # As if the run had been killed before the checkpoint of its last epochs.
    saved = {file: file.read_bytes() for file in run.glob("checkpoints/*")}
    roam(*train, 5)
    for file in run.glob("checkpoints/*"):
        file.unlink()
    for file, content in saved.items():
        file.write_bytes(content)
    roam(*train, 4)
    assert events_of(run)["entropy_mean"] == [1, 2, 3, 4]


def test_fine_tuning_and_resuming(roam, tmp_path):
    run = tmp_path / "run"
    config = small_preset(tmp_path, "slope", finetune=SMALL_TASK)
    for iterations in (2, 3):
        roam("finetune", config, "--out", run, "--iterations", iterations)
        steps = events_of(run)
        assert len(steps["average_return"]) == iterations
        assert "entropy_mean" not in steps
