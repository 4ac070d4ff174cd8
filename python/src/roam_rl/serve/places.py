"""Where things are, for an environment whose simulator or picture tells more than its `info`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from roam_rl.arrays import Array
from roam_rl.serve.source import Env
from roam_rl.spaces.values import as_numbers

# From an environment and its observation to some coordinates.
Place = Callable[[Env, Any], Array]

_FREE, _SLIDE, _HINGE = 0, 2, 3  # MuJoCo's kinds of joint.
_JOINT_TRANSMISSION = 0


def find_places(env: Env, image_shape: tuple[int, ...]) -> dict[str, Place]:
    """By the name of the feature. `image_shape` is empty unless the observation is an image."""
    places: dict[str, Place] = {}
    if as_numbers(getattr(env.unwrapped, "agent_pos", None)) is not None:
        places["agent_pos"] = lambda env, _: np.asarray(getattr(env.unwrapped, "agent_pos"))  # noqa: B009
    if (holder := mujoco_holder(env)) is not None:
        if coordinates := _travelling_coordinates(holder.model):
            places["base"] = lambda env, _: _data(env).qpos[coordinates]
        elif end := _arm_end(holder.model):
            places["end"] = lambda env, _: _data(env).xpos[end]
    if image_shape:
        places["light"] = lambda _, image: _centre_of_light(np.asarray(image))
    return places


def mujoco_holder(env: Env) -> Any:
    """What has MuJoCo's `model` and `data`, as Gymnasium and dm_control keep them, or None."""
    for holder in (env.unwrapped, getattr(env.unwrapped, "physics", None)):
        if hasattr(getattr(holder, "model", None), "jnt_type") and hasattr(holder, "data"):
            return holder
    return None


def image_axes(shape: tuple[int, ...]) -> tuple[int, int]:
    """Those of the height and the width, by the rule of roam's ImageShape."""
    if len(shape) == 2:
        return 0, 1
    first, second, third = shape[-3:]
    channels_first = first < min(second, third) and (first <= 4 or second == third)
    height = len(shape) - (2 if channels_first else 3)
    return height, height + 1


def _data(env: Env) -> Any:
    return mujoco_holder(env).data


def _actuated_joints(model: Any) -> set[int]:
    return set(model.actuator_trnid[model.actuator_trntype == _JOINT_TRANSMISSION, 0].tolist())


def _travelling_coordinates(model: Any) -> list[int]:
    """Of `qpos`: the horizontal ones in which the robot can go any distance."""
    robots = {model.body_rootid[model.jnt_bodyid[joint]] for joint in _actuated_joints(model)}
    coordinates = []
    for joint, (kind, body) in enumerate(zip(model.jnt_type, model.jnt_bodyid, strict=True)):
        if body != min(robots, default=1):
            continue
        first = int(model.jnt_qposadr[joint])
        if kind == _FREE:
            coordinates += [first, first + 1]
        elif kind == _SLIDE and not model.jnt_limited[joint] and model.jnt_axis[joint][2] == 0:
            coordinates.append(first)
    return coordinates


def _arm_end(model: Any) -> int:
    """The outermost body of the longest chain of actuated hinges, if it has two or more; else 0."""
    actuated = _actuated_joints(model)
    lengths = np.zeros(model.nbody)  # Parents come before their children.
    for body in range(1, model.nbody):
        joints = np.flatnonzero(model.jnt_bodyid == body)
        driven = all(joint in actuated and model.jnt_type[joint] == _HINGE for joint in joints)
        lengths[body] = lengths[model.body_parentid[body]] + len(joints) if driven else -np.inf
    return int(np.flatnonzero(lengths == lengths.max())[-1]) if lengths.max() >= 2 else 0


def _centre_of_light(image: Array) -> Array:
    """Its column, and its row counted from the bottom."""
    total = float(image.sum(dtype=np.float64))
    centre: list[float] = []
    for axis in reversed(image_axes(image.shape)):
        others = tuple(other for other in range(image.ndim) if other != axis)
        profile = image.sum(axis=others, dtype=np.float64)[:: -1 if centre else 1]
        centre.append(float(profile @ np.arange(len(profile)) / total if total else 0.0))
    return np.array(centre)
