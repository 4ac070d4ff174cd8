"""What the tests of the Helm chart, the Slurm script and the package share."""

import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Makes `slope` take milliseconds an epoch, in four shards.
TINY = [
    "rollout.trajectories=20",
    "rollout.shard_size=5",
    "rollout.horizon=20",
    "algorithm.k=4",
    "policy.hidden=[8, 8]",
    "logging.heatmap_every=0",
    "logging.heatmap_episodes=2",
]

# The same for the examples.
SHORT = [
    "rollout.trajectories=10",
    "rollout.shard_size=5",
    "rollout.horizon=20",
    "logging.heatmap_episodes=2",
]


def roam():
    return Path(os.environ["ROAM_BUILD_DIR"]) / "roam"


def sets(assignments):
    return [f"--set={assignment}" for assignment in assignments]


def run(*command, check=True, timeout=300, **options):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=timeout, **options)
    assert not check or done.returncode == 0, f"{words}:\n{done.stdout}\n{done.stderr}"
    return done


def wait_for(what, condition, seconds=180, pause=0.1):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return value


def epochs_done(folder):
    metrics = folder / "metrics.jsonl"
    return metrics.read_text().count("\n") if metrics.exists() else 0


def policy(folder):
    return (folder / "policy.safetensors").read_bytes()


def embedded_policy(folder, *arguments):
    run(roam(), "train", *arguments, "--threads=1", "--out", folder)
    return policy(folder)
