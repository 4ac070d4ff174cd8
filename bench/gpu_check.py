"""Checks the wheel's program on a GPU:  python3 gpu_check.py WHEEL [cuda|cpu]

It needs PyTorch and NumPy, installs nothing, and writes only to a temporary folder. With `cpu`, the
code that is made for CUDA runs on CPU tensors, which tests this script.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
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
    Case("rnd", "mountain-car", f"{ONE_GROUP} 'algorithm={{name: rnd}}'", epochs=2),
    Case("fine-tuning, TRPO", "slope-fast", f"{TASK} finetune.optimiser=trpo"),
    Case("fine-tuning, PPO", "slope-fast", f"{TASK} finetune.optimiser=ppo"),
]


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

    def forget_runs(self) -> None:
        shutil.rmtree(self._folder / "runs", ignore_errors=True)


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
        return roam.train(out, case.preset, epochs, f"{case.settings} {settings}")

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
    seconds = [last_epoch(run)["seconds"] for run in (first, train("cpu", longer, CPU))]
    return f"{apart:9.1e} {1000 * seconds[0]:10.0f} {1000 * seconds[1]:10.0f}"


def time_preset(roam: Roam, preset: str, device: str, size: str) -> str:
    """The third epoch, since the first ones load kernels and fill the allocator's cache."""
    rows = []
    for out, settings in {"device": device, "cpu": CPU}.items():
        epoch = last_epoch(roam.train(out, preset, 3, f"{settings} policy.prefit.steps=0 {size}"))
        phases = (f"{name} {1000 * each:.0f}" for name, each in epoch["phase_seconds"].items())
        rows.append(f"\n  {settings}: {1000 * epoch['seconds']:.0f} ms ({', '.join(phases)})")
    return "".join(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="from ./run wheel")
    parser.add_argument("device", nargs="?", choices=DEVICES, default="cuda")
    arguments = parser.parse_args()
    if not zipfile.is_zipfile(arguments.wheel):
        parser.error(f"{arguments.wheel} is not a wheel")
    device = DEVICES[arguments.device]
    size = "" if arguments.device == "cuda" else "rollout.trajectories=20 rollout.horizon=50"

    with tempfile.TemporaryDirectory(prefix="roam-gpu-check-") as folder:
        roam = Roam(arguments.wheel, Path(folder))
        try:
            roam.train("start", "slope-fast", 0, device)
        except CheckError as error:
            print(f"FAILED to start: {error}")
            return 1
        jobs = {case.name: partial(check, roam, case, device) for case in CASES}
        for preset in ("slope", "slope-fast"):
            jobs[f"timing {preset}"] = partial(time_preset, roam, preset, device, size)

        print(f"{'':22} {'from cpu':>9} {'device ms':>10} {'cpu ms':>10}")
        failed = 0
        for name, job in jobs.items():
            roam.forget_runs()
            try:
                print(f"{name:22} {job()}", flush=True)
            except CheckError as error:
                print(f"{name:22} FAILED: {error}", flush=True)
                failed += 1
    print(f"{len(jobs) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
