"""A UR5e that must keep slow and above its base, beside random targets under the same limits."""

from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np
from runs import Figures, Trainer, episodes, packaged_file, seconds

from roam_rl.arrays import Array

END = "attachment_site"
EPISODES, STEPS, RATE = 20, 400, 20
TARGET_SPEED = 3.0  # That of roam's own control, in rad/s.
VOXEL = 0.1


def measure(trainer: Trainer) -> Iterator[Figures]:
    model = packaged_file("ogbench", "manipspace/descriptions/universal_robots_ur5e/scene.xml")
    constraints = [
        {"features": ["*.velocity"], "above": -np.pi, "below": np.pi},
        {"features": [f"{END}.z"], "above": 0},
    ]
    config = {"env": {"type": "mjcf", "model": str(model)}, "constraints": constraints}
    run = trainer.run("ur5e", "train", config, "--steps", 1_000_000)

    data = episodes(run, EPISODES)
    states = np.concatenate([episode.features[1:] for episode in data])
    ends = states[:, [data.features.index(f"{END}.{axis}") for axis in "xyz"]]
    speeds = states[:, [name.endswith(".velocity") for name in data.features]]
    figures = {"seconds": seconds(run), "policy": score(ends, speeds)}
    for hold in (0.5, 1, 2):
        figures[f"held_{hold}_s"] = score(*random_targets(model, hold, trainer.seed))
    yield figures


def score(ends: Array, speeds: Array) -> Figures:
    """A voxel counts only if the end was in it on a step within the limits."""
    within = (np.abs(speeds) <= np.pi).all(axis=1) & (ends[:, 2] >= 0)
    voxels = np.unique(np.floor(ends[within] / VOXEL), axis=0)
    return {"within_limits": round(float(within.mean()), 4), "voxels": len(voxels)}


def random_targets(file: Path, hold_seconds: float, seed: int) -> tuple[Array, Array]:
    """The servos' targets travel to poses that are drawn from the joints' whole ranges."""
    model = mujoco.MjModel.from_xml_path(str(file))
    data, rng = mujoco.MjData(model), np.random.default_rng(seed)
    substeps = round(1 / RATE / model.opt.timestep)
    most = TARGET_SPEED * model.opt.timestep
    ends, speeds = [], []
    for step in range(EPISODES * STEPS):
        if step % STEPS == 0:
            mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
        if step % round(hold_seconds * RATE) == 0:
            pose = rng.uniform(*model.actuator_ctrlrange.T)
        for _ in range(substeps):
            data.ctrl += np.clip(pose - data.ctrl, -most, most)
            mujoco.mj_step(model, data)
        ends.append(data.site(END).xpos.copy())
        speeds.append(data.qvel.copy())
    return np.array(ends), np.array(speeds)
