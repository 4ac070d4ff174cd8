"""A large point maze: the cells that pre-training covers, and then two goals."""

from collections.abc import Iterator

import numpy as np
from runs import Figures, Trainer, episodes

import roam_rl

# The layout of PointMaze_Large-v3, with a start and two goals.
MAP = """\
############
#....#.....#
#.##.#.#.#.#
#......#...#
#.####.###.#
#..#.#.....#
##.#.#.#.###
#r.#.M.#..F#
############"""


def config(goal: str) -> Figures:
    marks = {"#": 1, "r": "r", goal: "g"}
    rows = [[marks.get(mark, 0) for mark in row] for row in MAP.splitlines()]
    env = {"type": "gymnasium", "id": "PointMaze_Large-v3", "kwargs": {"maze_map": rows}}
    return {"env": env}


def measure(trainer: Trainer) -> Iterator[Figures]:
    run = trainer.run("maze", "train", config("F"), "--steps", 1_000_000)
    places = np.concatenate([episode.observations[:, :2] for episode in episodes(run, 20)])
    # The maze is centred, and has an odd number of rows.
    cells = np.unique(np.floor(places + np.array([0, 0.5])), axis=0)
    yield {"cells": len(cells), "of": len(MAP) - MAP.count("#") - MAP.count("\n")}

    for name, goal in (("far", "F"), ("middle", "M")):
        figures: Figures = {"goal": name}
        for start, flags in (("pretrained", ["--init", run]), ("scratch", [])):
            flags += ["--task", "reward", "--steps", 300_000]
            tuned = trainer.run(f"maze-{name}-{start}", "finetune", config(goal), *flags)
            result = roam_rl.Run(tuned).evaluate(episodes=40, noise=False)
            figures[start] = result["task"]["success_rate"]
        yield figures
