"""A batch, as a user's reward gets it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from roam_rl.arrays import Array
from roam_rl.serve.errors import suggestion

if TYPE_CHECKING:
    from roam_rl.proto import reward_pb2, spec_pb2


@dataclass(frozen=True)
class Steps:
    """Each array has a row for each step, shaped and typed as in a dataset."""

    observations: Array
    actions: Array  # As the environment applied them.
    next_observations: Array
    features: Array  # Of the state that the step led to.
    feature_names: tuple[str, ...]
    terminated: Array
    first: Array  # True unless the step follows on from the row before.
    cmp: Array  # An index into `cmp_names`.
    cmp_names: tuple[str, ...]
    rng: np.random.Generator  # Draws from it repeat with the run's seed.

    def __len__(self) -> int:
        return len(self.first)

    def feature(self, name: str) -> Array:
        """One column of `features`. As in a config, "obs." may be left out."""
        for known in (name, f"obs.{name}"):
            if known in self.feature_names:
                return self.features[:, self.feature_names.index(known)]
        raise KeyError(f"there is no feature {name!r}; {suggestion(name, self.feature_names)}")


def steps_from(messages: Iterable["reward_pb2.Steps"], spec: "spec_pb2.EnvSpec") -> Steps:
    parts = list(messages)

    def joined(name: str, dtype: type) -> Array:
        return np.frombuffer(bytearray().join(getattr(part, name) for part in parts), dtype)

    def rows(name: str, shape: Sequence[int], origin: Sequence[float]) -> Array:
        values = joined(name, np.float32).reshape(-1, *shape)
        return values + np.reshape(origin, shape) if origin else values

    def of_space(name: str, space: "spec_pb2.Space") -> Array:
        values = rows(name, space.shape, space.origin)
        return values.astype(np.int64) if space.choices or space.indices else values

    actions = of_space("actions", spec.action)
    if actions.dtype == np.float32:
        np.clip(actions, spec.action.low, spec.action.high, out=actions)
    return Steps(
        observations=of_space("observations", spec.observation),
        actions=actions,
        next_observations=of_space("next_observations", spec.observation),
        features=rows("features", [len(spec.features)], spec.feature_origin),
        feature_names=tuple(spec.features),
        terminated=joined("terminated", bool),
        first=joined("first", bool),
        cmp=joined("cmps", np.int32),
        cmp_names=tuple(cmp.name for cmp in spec.cmps),
        rng=np.random.default_rng(parts[0].seed),
    )
