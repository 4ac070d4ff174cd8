"""`roam train ID --steps N`, beside uniform and pink noise."""

from collections.abc import Iterator

from runs import Figures, Trainer, episodes, seconds

import roam_rl

STEPS = 300_000
TUNED_ON = (
    *("Pendulum-v1", "MountainCarContinuous-v0", "Acrobot-v1", "Hopper-v5", "HalfCheetah-v5"),
    *("Ant-v5", "dm_control/walker-walk-v0", "MiniGrid-FourRooms-v0"),
)
UNSEEN = ("LunarLander-v3", "BipedalWalker-v3", "Swimmer-v5", "Taxi-v4", "dm_control/fish-swim-v0")


def tuned_on(trainer: Trainer) -> Iterator[Figures]:
    return (measure(trainer, name) for name in TUNED_ON)


def unseen(trainer: Trainer) -> Iterator[Figures]:
    return (measure(trainer, name) for name in UNSEEN)


def measure(trainer: Trainer, name: str) -> Figures:
    run = trainer.run(name, "train", name, "--steps", STEPS)
    noise = roam_rl.Run(run).evaluate(episodes=20)["noise"]
    figures = {"env": name, "seconds": seconds(run), "beats_noise": noise["beats_noise"]}
    for key in ("entropy", "cells", "episode_length"):
        figures[key] = [round(noise[actor][key], 2) for actor in ("policy", "uniform", "pink")]
    if name.startswith("MountainCar"):
        figures["flags_in_100"] = sum(episode.terminated for episode in episodes(run, 100))
    return figures
