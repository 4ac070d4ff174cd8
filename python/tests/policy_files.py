"""Policy files with random weights, and roam's own reading of them."""

import json
import subprocess

import numpy as np
from safetensors.numpy import save_file

from roam_rl import Architecture, load_policy
from roam_rl.policy.shapes import observation_shapes

GAUSSIAN = {
    "observation_width": 5,
    "hidden": [7, 6],
    "activation": "tanh",
    "distribution": "gaussian",
    "outputs": 3,
    "memory": "none",
}
CATEGORICAL = GAUSSIAN | {"distribution": "categorical", "activation": "relu", "outputs": 4}
# Unequal sides, and strides and pools that leave a remainder, expose any mistake of order.
CONVOLUTION = {
    "image": [16, 21, 2],
    "filters": [3, 4],
    "kernels": [2, 3],
    "strides": [1, 2],
    "pools": [2, 1],
}
SCALED = {"action_centre": [5, -1, 0], "action_reach": [0.1, 3, 1]}
BRANCHES = {"outputs": 9, "branches": [2, 4, 1, 2]}
# Near the last three, float32 cannot tell observations apart.
ORIGIN = {"origin": [0, -3, 4.5e7, -5.4e8, 1e9 + 0.25]}
ARCHITECTURES = {
    "gaussian": GAUSSIAN,
    "linear": GAUSSIAN | {"hidden": []},
    "categorical": CATEGORICAL,
    "one-hot": CATEGORICAL | {"observation_width": 1, "observation_choices": 4},
    "convolutional": CATEGORICAL | {"observation_width": 672, "convolution": CONVOLUTION},
    "convolutional-tanh": GAUSSIAN | {"observation_width": 672, "convolution": CONVOLUTION},
    "scaled": GAUSSIAN | SCALED | {"input_scale": 0.3},
    "branches": CATEGORICAL | BRANCHES,
    "channels-first": GAUSSIAN
    | {"observation_width": 672, "convolution": CONVOLUTION | {"planes": 2}},
    "frames": CATEGORICAL
    | {"observation_width": 2016, "convolution": CONVOLUTION | {"image": [16, 21, 6], "planes": 2}},
    "origin": GAUSSIAN | ORIGIN,
    "squashed": GAUSSIAN | SCALED | {"squashed": True, "layer_norm": True, "octaves": 3},
}
GRID = {"over": "cells", "axes": [3, 0], "bins": 3, "low": [-1, -0.5], "high": [1, 2]}


def traces(**changes):
    return {"memory": "traces", "traces": {"decays": [0, 0.6, 1], "over": "observation"} | changes}


def random_tensors(architecture):
    shapes = Architecture.from_json(json.dumps(architecture)).tensor_shapes()
    rng = np.random.default_rng(1)
    tensors = {name: rng.normal(0, 0.3, shape) for name, shape in shapes.items()}
    if "shares" in tensors:
        tensors["shares"] = rng.dirichlet(np.full(len(tensors["shares"]), 5))
    if "observation.scale" in tensors:
        # Large enough that some values are clipped.
        tensors["observation.scale"] = rng.uniform(0.5, 8, shapes["observation.scale"])
    if "observation.low" in tensors:
        tensors["observation.high"] = tensors["observation.low"] + 0.8
    return {name: values.astype(np.float32) for name, values in tensors.items()}


def write_policy(folder, architecture, tensors=None, roam_format="1"):
    path = folder / "policy.safetensors"
    metadata = {"roam_format": roam_format, "architecture": json.dumps(architecture)}
    save_file(tensors or random_tensors(architecture), path, metadata)
    return path


def random_observations(policy, *batch):
    rng, own = np.random.default_rng(2), policy.architecture
    if own.observation_choices:
        return rng.integers(own.observation_choices, size=batch)
    observations = rng.normal(size=(*batch, *observation_shapes(own)[0])).astype(np.float32)
    return observations + np.array(own.origin) if own.origin else observations


def roams_log_probs(build_dir, path, observations, actions, scratch):
    """Along one episode. The learner gets only the steps that decide, and the rest count 0."""
    own = load_policy(path).architecture
    if own.origin:
        observations = observations - np.array(own.origin)  # As an env server does.
    files = [scratch / "observations.npy", scratch / "actions.npy"]
    for file, array in zip(files, (observations, actions), strict=True):
        np.save(file, np.reshape(array, (len(array), -1))[:: own.acting.hold].astype(np.float32))
    printed = subprocess.check_output([build_dir / "roam_policy_probe", path, *files], text=True)
    log_probs = np.zeros(len(actions))
    log_probs[:: own.acting.hold] = [float(line) for line in printed.split()]
    return log_probs
