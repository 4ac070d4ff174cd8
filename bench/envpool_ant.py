"""Prints the environment steps per second of EnvPool's Ant, set up like roam's."""

import argparse
import itertools
import math
import time

import envpool
import numpy as np

HORIZON = 500
# That of an untrained policy. Actions matter, since contacts are most of a step's cost.
ACTION_DEVIATION = math.exp(-0.5)


def steps_per_second(envs: int, threads: int, seconds: float) -> float:
    """Steps `envs` ants in lockstep for `seconds`."""
    pool = envpool.make(
        "Ant-v4",
        env_type="gymnasium",
        num_envs=envs,
        num_threads=threads,
        seed=0,
        frame_skip=5,
        max_episode_steps=HORIZON,
        terminate_when_unhealthy=False,
        exclude_current_positions_from_observation=False,
    )
    shape = (HORIZON, envs, *pool.action_space.shape)
    actions = np.random.default_rng(0).normal(0, ACTION_DEVIATION, shape).clip(-1, 1)

    pool.reset()
    steps = 0
    elapsed = 0.0
    start = time.perf_counter()
    for action in itertools.cycle(actions):
        _, _, _, truncated, _ = pool.step(action)
        steps += envs
        # Left to itself, EnvPool would spend the next call on the reset, which is not a step.
        if truncated.all():
            pool.reset()
        elapsed = time.perf_counter() - start
        if elapsed >= seconds:
            break
    return steps / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", type=int, required=True, help="ants that step together")
    parser.add_argument("--threads", type=int, required=True, help="threads that step them")
    parser.add_argument("--seconds", type=float, required=True, help="how long to measure")
    arguments = parser.parse_args()
    for name, value in vars(arguments).items():
        if not 0 < value < math.inf:
            parser.error(f"--{name} must be positive and finite")
    print(f"{steps_per_second(arguments.envs, arguments.threads, arguments.seconds):.1f}")


if __name__ == "__main__":
    main()
