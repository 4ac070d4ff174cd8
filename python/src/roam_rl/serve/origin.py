"""Reads `env.origin`: what is subtracted from numbers that float32 would round too coarsely."""

import numpy as np

from roam_rl.arrays import Array
from roam_rl.proto import spec_pb2
from roam_rl.serve.errors import suggestion
from roam_rl.serve.settings import Section, to_number

_FAR = 1e4
_SMALL_SHARE = 1e-3  # Of its size, that a number moves by.


def read_origin(env: Section, names: list[str], rows: Array | None) -> Array | None:
    """A number for each of `names`, or None for all 0. `rows` are an episode's, to guess from."""
    origin = np.zeros(len(names))
    if "origin" in env.given:
        section = env.section("origin")
        for name in section.given:
            if name not in names:
                section.reject(name, f"unknown feature; {suggestion(name, names)}")
            origin[names.index(name)] = section.read(name, None, "a number", to_number)
    elif rows is not None:
        with np.errstate(over="ignore", invalid="ignore"):
            rounded = rows.astype(np.float32)
            lossy = (rounded != rows).any(axis=0) & np.isfinite(rounded).all(axis=0)
            size = np.abs(rows).min(axis=0)
            far = lossy & (size >= _FAR) & (np.ptp(rows, axis=0) < _SMALL_SHARE * size)
        origin[far] = np.round(rows[0, far])
        if far.any():
            env.resolved["origin"] = {names[i]: origin[i] for i in np.flatnonzero(far)}
    return origin if origin.any() else None


def move_origin(spec: spec_pb2.EnvSpec, of_observation: Array, of_features: Array) -> None:
    """States the origins in a spec, whose bounds and ranges then count from them."""
    if of_observation.any():
        space = spec.observation
        space.origin[:] = of_observation
        # They have been rounded already, and must still hold every observation.
        for bounds, outwards in ((space.low, -1), (space.high, 1)):
            rounded = np.array(bounds, np.float32)
            slack = np.where(of_observation != 0, np.nan_to_num(np.abs(np.spacing(rounded))), 0)
            bounds[:] = rounded - of_observation + outwards * slack
    if of_features.any():
        spec.feature_origin[:] = of_features
        for axis in (
            (spec.heatmap.horizontal, spec.heatmap.vertical) if spec.HasField("heatmap") else ()
        ):
            axis.range.low -= of_features[axis.feature]
            axis.range.high -= of_features[axis.feature]
