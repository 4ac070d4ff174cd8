"""Checks the wheel's program on a GPU:  python3 gpu_check.py WHEEL [cuda|cpu] [--only TEXT]

It needs PyTorch and NumPy, installs nothing, and writes only to a temporary folder. With `cpu`, the
code that is made for CUDA runs on CPU tensors, which tests this script.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BUDGET_SECONDS = 450
CPU = "device=cpu"
DEVICES = {"cuda": "device=cuda", "cpu": "device=cpu learner.engine=tensors"}
# Both devices learn from the same batch. Rounding moves their updates apart by a small share of an
# update, where a wrong term would move them by about a whole one.
UPDATE_TOLERANCE = 0.05
SCORE_TOLERANCE = 1e-3

SMALL = "rollout.horizon=50 rollout.trajectories=20 rollout.shard_size=10 policy.hidden=[32,32]"
QUIET = "logging.heatmap_every=0 logging.heatmap_episodes=1"
MEPOL = f"{SMALL} algorithm.k=5 algorithm.max_steps=5 algorithm.learning_rate=1e-4"
PPO = f"{SMALL} algorithm.minibatches=2"
ONE_GROUP = f"{SMALL} rollout.group_size=20 policy.prefit.steps=0"
TASK = (
    "'tasks=[{name: near, features: [x], above: [-0.4]}]' policy.hidden=[32,32] "
    "'finetune={task: near, steps: 1000, horizon: 50}'"
)
# Rounding grows with every update, so SAC is compared after a few.
SAC = "sac={updates_per_step: 0.01, hidden: [32, 32]}"


@dataclass(frozen=True)
class Case:
    name: str
    preset: str
    settings: str
    epochs: int = 1  # Until the policy has had its first real update.
    # If epoch 0 has a policy of another shape: settings under which those epochs move nothing.
    standstill: str = ""


CASES = [
    Case("alpha-mepol", "slope", f"{MEPOL} policy.prefit.steps=0"),
    Case("alpha-mepol, GRU", "slope", f"{MEPOL} policy.prefit.steps=0 policy.memory=gru"),
    Case("alpha-mepol, images", "minigrid", MEPOL),
    Case("mepol", "mountain-car", f"{MEPOL} rollout.group_size=20 policy.prefit.steps=3"),
    Case("alpha-ppo", "slope-fast", PPO),
    Case("alpha-ppo, GRU", "slope-fast", f"{PPO} policy.memory=gru"),
    Case(
        "maxent",
        "mountain-car-maxent",
        f"{ONE_GROUP} algorithm.member_epochs=1",
        epochs=2,
        standstill="algorithm.kl_threshold=1e-12",
    ),
    Case("re3", "mountain-car", f"{ONE_GROUP} 'algorithm={{name: re3}}'", epochs=2),
    Case("apt", "mountain-car", f"{ONE_GROUP} 'algorithm={{name: apt}}'", epochs=2),
    Case("apt, SAC", "point-maze", f"algorithm.name=apt algorithm.optimiser=sac 'algorithm.{SAC}'"),
    Case("rnd", "mountain-car", f"{ONE_GROUP} 'algorithm={{name: rnd}}'", epochs=2),
    Case("fine-tuning, TRPO", "slope-fast", f"{TASK} finetune.optimiser=trpo"),
    Case("fine-tuning, PPO", "slope-fast", f"{TASK} finetune.optimiser=ppo"),
    Case(
        "fine-tuning, SAC",
        "slope-fast",
        f"{TASK} policy.memory=none finetune.optimiser=sac 'finetune.{SAC}'",
    ),
    Case("alpha-sac", "point-maze", f"'algorithm.{SAC}'"),
    Case("alpha-sac, choices", "minigrid", f"{SMALL} algorithm.name=alpha-sac 'algorithm.{SAC}'"),
]


def sac_of_size(units: int, batch: int) -> str:
    """An epoch of 200 updates."""
    hidden = f"[{units},{units}]"
    return (
        f"policy.hidden={hidden} algorithm.sac.hidden={hidden} algorithm.sac.batch_size={batch} "
        "algorithm.sac.critics=2"
    )


TIMINGS = {
    "slope": ("slope", ""),
    "slope-fast": ("slope-fast", ""),
    "slope-fast, GRU": ("slope-fast", "policy.memory=gru"),
    "slope-fast, 512": ("slope-fast", "policy.hidden=[512,512]"),
    "ant-fast": ("ant-fast", ""),
    "minigrid-fast": ("minigrid-fast", ""),
    "SAC, 256": ("point-maze", sac_of_size(256, 256)),
    "SAC, 1024": ("point-maze", sac_of_size(1024, 1024)),
}


class CheckError(Exception):
    pass


class Roam:
    """The program of a wheel, unpacked into `folder`, where its runs go too."""

    def __init__(self, wheel: Path, folder: Path) -> None:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder)
        (folder / "roam_rl/native/bin/roam").chmod(0o755)
        self._folder = folder
        self._deadline = time.monotonic() + BUDGET_SECONDS

    def train(self, out: str, preset: str, epochs: int, settings: str) -> Path:
        launch = "import sys, roam_rl.program; sys.exit(roam_rl.program.main())"
        words = ["train", preset, f"--out=runs/{out}", f"--epochs={epochs}"]
        words += [f"--set={each}" for each in shlex.split(f"{QUIET} {settings}")]
        try:
            done = subprocess.run(
                [sys.executable, "-c", launch, *words],
                cwd=self._folder,
                capture_output=True,
                text=True,
                timeout=max(0, self._deadline - time.monotonic()),
            )
        except subprocess.TimeoutExpired:
            raise CheckError(f"the check's {BUDGET_SECONDS} s have run out") from None
        if done.returncode != 0:
            raise CheckError(f"roam {shlex.join(words)}: code {done.returncode}\n{done.stderr}")
        return self._folder / "runs" / out


def policy_bytes(run: Path) -> bytes:
    return (run / "policy.safetensors").read_bytes()


def parameters(run: Path) -> NDArray[np.float32]:
    """Without the normaliser, whose statistics move further than any weight."""
    stored = policy_bytes(run)
    start = 8 + int.from_bytes(stored[:8], "little")
    header = json.loads(stored[8:start])
    names = [name for name in sorted(header) if not name.startswith(("__", "observation."))]
    spans = (header[name]["data_offsets"] for name in names)
    return np.frombuffer(b"".join(stored[start + a : start + b] for a, b in spans), np.float32)


def last_epoch(run: Path) -> Any:
    return json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])


def check(roam: Roam, case: Case, device: str) -> str:
    """Returns the case's row of the table, or raises CheckError."""

    def train(out: str, epochs: int, settings: str) -> Path:
        return roam.train(f"{case.name}/{out}", case.preset, epochs, f"{case.settings} {settings}")

    start = train("start", case.epochs if case.standstill else 0, f"{CPU} {case.standstill}")
    cpu, resumed = train("cpu", case.epochs, CPU), train("resumed", case.epochs, device)
    update = np.linalg.norm(parameters(cpu) - parameters(start))
    if not update > 0:
        raise CheckError("the policy did not move on the CPU, so there is nothing to compare")
    apart = np.linalg.norm(parameters(resumed) - parameters(cpu)) / update
    if not apart <= UPDATE_TOLERANCE:
        raise CheckError(f"the update is {apart:.2g} of its length from the CPU's")
    scores = [
        each.get("entropy_mean", each.get("average_return"))
        for each in map(last_epoch, (cpu, resumed))
    ]
    if not abs(scores[0] - scores[1]) <= SCORE_TOLERANCE:
        raise CheckError(f"the batch scores {scores[1]}, and {scores[0]} on the CPU")

    longer = 2 * case.epochs + 2
    first, second = train("first", longer, device), train("second", longer, device)
    if policy_bytes(first) != policy_bytes(second):
        raise CheckError("two runs of one seed gave different policies")
    if policy_bytes(train("resumed", longer, device)) != policy_bytes(first):
        raise CheckError("a resumed run gave another policy")
    return f"{apart:.1e} of an update from the CPU's"


def time_epoch(roam: Roam, name: str, device: str, size: str) -> str:
    """The third epoch, since the first ones load kernels and fill the allocator's cache."""
    preset, shape = TIMINGS[name]
    rows = []
    for out, settings in {"device": device, "cpu": CPU}.items():
        run = roam.train(
            f"{name}/{out}", preset, 3, f"{settings} policy.prefit.steps=0 {shape} {size}"
        )
        epoch = last_epoch(run)
        phases = (f"{phase} {1000 * each:.0f}" for phase, each in epoch["phase_seconds"].items())
        rows.append(f"\n  {settings}: {1000 * epoch['seconds']:.0f} ms ({', '.join(phases)})")
    return "".join(rows)


def report(name: str, job: Callable[[], str]) -> bool:
    try:
        passed, text = True, job()
    except CheckError as error:
        passed, text = False, f"FAILED: {error}"
    print(f"{name:24} {text}\n", end="", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="from ./run wheel")
    parser.add_argument("device", nargs="?", choices=DEVICES, default="cuda")
    parser.add_argument("--only", default="", help="the checks and timings with this in their name")
    arguments = parser.parse_args()
    if not zipfile.is_zipfile(arguments.wheel):
        parser.error(f"{arguments.wheel} is not a wheel")
    device = DEVICES[arguments.device]
    size = ""
    if arguments.device == "cpu":
        size = "rollout.trajectories=20 rollout.horizon=10 rollout.group_size=10"

    with tempfile.TemporaryDirectory(prefix="roam-gpu-check-") as folder:
        roam = Roam(arguments.wheel, Path(folder))
        try:
            roam.train("start", "slope-fast", 0, device)
        except CheckError as error:
            print(f"FAILED to start: {error}")
            return 1
        checks = {case.name: partial(check, roam, case, device) for case in CASES}
        timings = {
            f"timing {name}": partial(time_epoch, roam, name, device, size) for name in TIMINGS
        }
        passed: list[bool] = []
        # Most of a check goes into loading CUDA, but a timing needs the machine to itself.
        for jobs, at_once in ((checks, len(os.sched_getaffinity(0))), (timings, 1)):
            names = [name for name in jobs if arguments.only in name]
            with ThreadPoolExecutor(at_once) as pool:
                passed += pool.map(report, names, map(jobs.__getitem__, names))
    print(f"{passed.count(True)} passed, {passed.count(False)} failed")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
