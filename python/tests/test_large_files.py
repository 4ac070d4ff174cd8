"""Files at and beyond the limits: roam reads all that it writes, and refuses the rest cheaply."""

import subprocess
import sys

import pytest
from small_runs import small_preset

from roam_rl import load_policy

pytestmark = pytest.mark.slow


def test_a_mixture_with_a_header_of_megabytes_is_read_everywhere(roam, tmp_path):
    config = small_preset(
        tmp_path,
        "mountain-car",
        algorithm={"name": "maxent", "k": 1, "member_epochs": 1, "density_batches": 1},
        rollout={"trajectories": 1, "horizon": 3},
        policy={"hidden": [1] * 64},
        logging={"heatmap_every": 0, "heatmap_episodes": 1},
    )
    run = tmp_path / "run"
    roam("train", config, "--out", run, "--epochs", 200)
    assert int.from_bytes((run / "policy.safetensors").read_bytes()[:8], "little") > 1_000_000
    resumed = roam("train", config, "--out", run, "--epochs", 202, "--actors", 1)
    assert "damaged" not in resumed.stderr
    roam("collect", run, "--episodes", 1, "--out", tmp_path / "data")
    assert len(load_policy(run).members) == 102


# A child's peak starts at that of its parent, so the parent is a small process, not pytest.
MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(code, 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def refusal(build_dir, *words):
    """The message of a command that must exit with 2, in under 300 MB."""
    command = [sys.executable, "-c", MEASURE, build_dir / "roam", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    code, peak_bytes = map(int, done.stdout.split())
    assert code == 2, done.stderr
    assert peak_bytes < 300e6
    return done.stderr


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize(
    ("unit", "message"),
    [("[", "nested too deeply"), ("{a: ", "nested too deeply"), ("[1],", "too many entries")],
)
def test_megabytes_of_brackets_are_refused_in_little_memory(
    build_dir, tmp_path, command, unit, message
):
    (tmp_path / "big.yaml").write_text("[" + unit * (7_900_000 // len(unit)))
    assert message in refusal(build_dir, command, tmp_path / "big.yaml")


@pytest.mark.parametrize("command", ["train", "sweep", "entropy"])
def test_an_endless_device_is_refused(build_dir, command):
    assert "/dev/zero is a device" in refusal(build_dir, command, "/dev/zero")
