"""Calls into the user's code, which raise EnvError if it fails or breaks Gymnasium's interface."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from roam_rl.arrays import Array
from roam_rl.proto.environment_pb2 import ENDING_TERMINATED, ENDING_TRUNCATED
from roam_rl.serve.errors import USER_ERRORS, EnvError, raised
from roam_rl.serve.source import Env, FeatureFunction
from roam_rl.spaces.values import as_numbers

Info = Mapping[str, Any]
_LARGEST_PICTURE_SIDE = 8192


def narrowed(seed: int) -> int:
    """Many simulators, and NumPy's legacy generators, refuse a seed of 64 bits."""
    return (seed ^ seed >> 31 ^ seed >> 62) % 2**31


def reset(env: Env, seed: int) -> tuple[Any, Info]:
    try:
        result = env.reset(seed=narrowed(seed))
    except EnvError:  # Lanes has put it into words.
        raise
    except USER_ERRORS as error:
        raise EnvError(raised("reset()", error)) from None
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        raise EnvError(f"reset() returned {reprlib.repr(result)}; expected (observation, info)")
    return result


def step(env: Env, action: object) -> tuple[Any, Any, bool, bool, Info]:
    try:
        result = env.step(action)
    except EnvError:
        raise
    except USER_ERRORS as error:
        raise EnvError(raised("step()", error)) from None
    try:
        observation, reward, terminated, truncated, info = result
        if type(info) is dict or isinstance(info, Mapping):  # The first is far quicker.
            return observation, reward, bool(terminated), bool(truncated), info
    except (TypeError, ValueError):
        pass
    raise EnvError(
        f"step() returned {reprlib.repr(result)}; "
        "expected (observation, reward, terminated, truncated, info)"
    )


def ending(terminated: bool, truncated: bool) -> int:
    return ENDING_TERMINATED if terminated else ENDING_TRUNCATED if truncated else 0


def features(function: FeatureFunction, env: Env, observation: object, info: Info) -> Info:
    try:
        result = function(env, observation, info)
    except USER_ERRORS as error:
        raise EnvError(raised("the feature function", error)) from None
    if not isinstance(result, Mapping):
        raise EnvError(
            f"the feature function returned {reprlib.repr(result)}; "
            "expected a mapping of names to numbers or arrays"
        )
    return result


def render(env: Env) -> Array:
    """Bytes [height, width, 3]."""
    try:
        result: object = env.render()
    except USER_ERRORS as error:
        raise EnvError(raised("render()", error)) from None
    pixels = as_numbers(result)
    if (
        pixels is None
        or pixels.shape[2:] not in ((3,), (4,))
        or pixels.dtype.kind not in "iu"
        or not all(1 <= side <= _LARGEST_PICTURE_SIDE for side in pixels.shape)
    ):
        shown = reprlib.repr(result) if pixels is None else f"{pixels.dtype} {pixels.shape}"
        raise EnvError(
            f"render() returned {shown}; expected uint8 (height, width, 3) "
            f"with sides of at most {_LARGEST_PICTURE_SIDE}"
        )
    return pixels[:, :, :3].astype(np.uint8)
