"""What the tests of the Helm chart, the Slurm script, the package and the wheel share."""

import os
import re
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

C_LIBRARY = re.compile(r"(ld-linux-x86-64|lib(c|dl|m|pthread|resolv|rt|util|nss_\w+))\.so\.\d")

# Its actuator is one of MuJoCo's plugins.
ARM = """<mujoco>
  <extension><plugin plugin="mujoco.pid"/></extension>
  <worldbody>
    <body><joint name="elbow" axis="0 1 0"/><geom size=".1" pos=".3 0 0"/></body>
  </worldbody>
  <actuator>
    <plugin joint="elbow" plugin="mujoco.pid" ctrlrange="-1 1"><config key="kp" value="9"/></plugin>
  </actuator>
</mujoco>"""


def roam():
    return Path(os.environ["ROAM_BUILD_DIR"]) / "roam"


def sets(assignments):
    return [f"--set={assignment}" for assignment in assignments]


def run(*command, check=True, timeout=300, **options):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=timeout, **options)
    assert not check or done.returncode == 0, f"{words}:\n{done.stdout}\n{done.stderr}"
    return done


def without(folders, *command, variables=None, **options):
    """Runs a command in a mount namespace where `folders` are empty."""
    script = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1"; shift; done; shift; exec "$@"'
    apart = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"]
    environment = {"PATH": os.defpath} | (variables or {})
    return run(*apart, *folders, "--", *command, env=environment, **options)


def newest_glibc(files):
    """The latest version of the C library that any of these ELF files asks for."""
    environment = Path((roam().parent / ".configured").read_text().split()[-1])
    listed = run(environment / "bin/x86_64-conda-linux-gnu-readelf", "--version-info", *files)
    return max((2, int(minor)) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", listed.stdout))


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
