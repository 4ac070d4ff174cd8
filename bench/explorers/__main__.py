"""Trains on public environments with next to no settings, and judges what the policies do.

docs/defaults.md says what to install, and has the figures. Finished runs in the folder are reused.
"""

import argparse
import json
from pathlib import Path

import maze
import pusher
import quadruped
import robot_arm
import suite
from runs import Trainer

PARTS = {
    "suite": suite.tuned_on,
    "unseen": suite.unseen,
    "maze": maze.measure,
    "pusher": pusher.measure,
    "go2": quadruped.measure,
    "ur5e": robot_arm.measure,
}

parser = argparse.ArgumentParser(prog="python bench/explorers", description=__doc__)
parser.add_argument("parts", nargs="+", choices=PARTS)
parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
parser.add_argument("--out", type=Path, default=Path("runs/explorers"))
arguments = parser.parse_args()
for part in arguments.parts:
    for seed in arguments.seeds:
        for figures in PARTS[part](Trainer(arguments.out.resolve(), seed)):
            print(json.dumps({"part": part, "seed": seed} | figures), flush=True)
