"""SAC's steps a second on Pendulum, beside rl-tools and Stable-Baselines3: `./run bench sac`.

Each makes an update a step with two critics. Start-up and the steps before learning do not count.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import gymnasium
import numpy as np

WARMUP = 1000
ROUNDS = 3
ONE = np.float32(1)
# The width of both hidden layers, with the batch size and the steps to time.
SIZES = {64: (100, 6000), 256: (256, 1000)}


def pendulum() -> gymnasium.Env[object, object]:
    return gymnasium.wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), -ONE, ONE)


def roam_rate(program: str, width: int, threads: int) -> float:
    batch, steps = SIZES[width]
    sac = {"hidden": [width] * 2, "batch_size": batch, "n_step": 1, "critics": 2}
    config = {
        "choose_defaults": False,
        "threads": threads,
        "device": "cpu",
        "env": {"type": "gymnasium", "id": "Pendulum-v1"},
        "policy": {"hidden": [width] * 2},
        "finetune": {"optimiser": "sac", "horizon": 200, "steps": WARMUP, "sac": sac},
        "logging": {"heatmap_every": 0, "heatmap_episodes": 1},
    }
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps(config), file=file, flush=True)
        words = [program, "finetune", file.name, "--task=reward", "--json", f"--out={folder}"]
        words += [f"--steps={WARMUP + steps}"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            ends = [time.perf_counter() for _ in run.stdout or []]
    if run.returncode != 0:
        raise SystemExit(f"roam failed with exit code {run.returncode}")
    return steps / (ends[-1] - ends[1])


def rltools_rate(width: int) -> float:
    from rltools import SAC

    batch, steps = SIZES[width]
    sizes = {"HIDDEN_DIM": width, "BATCH_SIZE": batch}
    state = SAC(
        pendulum,
        interface_name=f"pendulum_{width}",
        enable_evaluation=False,
        N_WARMUP_STEPS=WARMUP,
        STEP_LIMIT=WARMUP + steps,
        **{f"{part}_{key}": size for part in ("ACTOR", "CRITIC") for key, size in sizes.items()},
    ).State(0)
    for _ in range(WARMUP):
        state.step()
    start = time.perf_counter()
    for _ in range(steps):
        state.step()
    return steps / (time.perf_counter() - start)


def baselines_rate(width: int) -> float:
    from stable_baselines3 import SAC

    steps, network = 300, {"net_arch": [width] * 2}
    model = SAC(
        "MlpPolicy", pendulum(), batch_size=SIZES[width][0], policy_kwargs=network, device="cpu"
    )
    model.learn(model.learning_starts + 10)
    start = time.perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    return steps / (time.perf_counter() - start)


def in_process_of_its_own(python: str, peer: str, width: int) -> float:
    printed = subprocess.check_output([python, __file__, "--peer", peer, str(width)], text=True)
    return float(printed.split()[-1])


def compare(program: str, rltools_python: str) -> None:
    cores = sorted(os.sched_getaffinity(0))
    for width in SIZES:
        rates: dict[str, list[float]] = {}
        # They take turns, so that a slow spell hits them alike.
        for _ in range(ROUNDS):
            os.sched_setaffinity(0, cores[:1])
            now = {
                "rl-tools": in_process_of_its_own(rltools_python, "rltools", width),
                "Stable-Baselines3": in_process_of_its_own(sys.executable, "baselines", width),
                "roam": roam_rate(program, width, 1),
            }
            os.sched_setaffinity(0, cores[:2])
            now["roam, two threads"] = roam_rate(program, width, 2)
            for name, rate in now.items():
                rates.setdefault(name, []).append(rate)
        for name, each in rates.items():
            rate, peer = statistics.median(each), statistics.median(rates["rl-tools"])
            print(
                f"SAC {width}x{width}  {name:18} {rate:6.0f} steps/s  {rate / peer:5.2f}x rl-tools"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", nargs=2, help="time only this library, at this width")
    parser.add_argument("--roam", help="the program")
    parser.add_argument("--rltools-python", help="an interpreter that has rltools and MKL")
    given = parser.parse_args()
    if given.peer:
        print(
            {"rltools": rltools_rate, "baselines": baselines_rate}[given.peer[0]](
                int(given.peer[1])
            )
        )
    else:
        compare(given.roam, given.rltools_python)
