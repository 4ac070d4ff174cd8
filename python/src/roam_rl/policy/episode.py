"""What a policy carries from one step to the next."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from roam_rl.arrays import Array, Floats
from roam_rl.policy.architecture import Architecture
from roam_rl.policy.distribution import Distribution, Squash
from roam_rl.policy.holding import Decisions
from roam_rl.policy.inputs import Inputs
from roam_rl.policy.network import forward, log_std_of, takes_indices
from roam_rl.policy.shapes import as_indices, batch_shape, check_batch


class Episode:
    """One episode of a policy, or a batch of them, whose shape the first observation sets.

    Every call of `observe` or `act` is a step, so give each observation once.
    """

    def __init__(
        self,
        architecture: Architecture,
        tensors: Mapping[str, Floats],
        members: Sequence[Mapping[str, Floats]],
    ) -> None:
        self._architecture = architecture
        self._tensors = tensors
        self._members = members or [tensors]
        self._inputs = Inputs(architecture, tensors)
        self._batch: tuple[int, ...] | None = None
        self._decisions: Decisions | None = None
        self._begin(0)

    @property
    def member(self) -> Array:
        """Which member of a mixture took the last step of each episode."""
        return self._member.reshape(self._batch if self._batch is not None else 0).copy()

    def restart(self, where: ArrayLike = True) -> None:
        """The next observation begins a new episode: everywhere, or where a mask is true."""
        mask = np.asarray(where, bool)
        if self._batch is not None:
            if mask.ndim > 0:
                check_batch("the mask", mask.shape, self._batch)
            self._fresh |= mask.ravel()

    def act(
        self,
        observation: ArrayLike,
        deterministic: bool = False,
        rng: np.random.Generator | None = None,
    ) -> Any:
        """Takes a step, and returns an action as `Policy.act` does."""
        return self.observe(observation, rng).sample(deterministic, rng)

    def observe(
        self, observation: ArrayLike, rng: np.random.Generator | None = None
    ) -> Distribution:
        """Takes a step. At the start of an episode, `rng` draws a mixture's member."""
        own = self._architecture
        given = np.asarray(observation, np.float64 if own.origin else np.float32)
        batch = batch_shape(own, given.shape)
        if own.observation_choices:
            as_indices(given, own.observation_choices, "observation")
        if self._batch is None:
            self._batch = batch
            self._begin(math.prod(batch))
        check_batch("the observation", batch, self._batch)

        rows, fresh = given.reshape(-1, own.observation_width), self._fresh
        self._age[fresh] = 0
        self._recurrent[fresh] = 0
        if own.members and fresh.any():
            shares = self._tensors["shares"].astype(np.float64)
            rng = rng or np.random.default_rng()
            self._member[fresh] = rng.choice(own.members, fresh.sum(), p=shares / shares.sum())
        deciding = self._age % own.acting.hold == 0
        if deciding.any():
            self._decide(rows, deciding)
        if own.acting.holds:
            self._decisions = Decisions(deciding, self._decisions)
        self._age += 1
        fresh[:] = False

        shape = (*batch, own.outputs)
        log_std = self._log_std.reshape(shape).copy() if own.gaussian else None
        outputs = self._outputs.reshape(shape).copy()
        acting = own.acting
        squash = (
            Squash(np.array(acting.centre or 0), np.array(acting.reach or 1))
            if acting.squashed
            else None
        )
        return Distribution(outputs, log_std, own.acting.branches, self._decisions, squash)

    def _decide(self, rows: Array, deciding: Array) -> None:
        own = self._architecture
        inputs = rows if takes_indices(own) else self._inputs.next(rows, self._fresh, deciding)
        for index in set(self._member[deciding].tolist()):
            tensors = self._members[index]
            its = deciding & (self._member == index)
            self._outputs[its], self._recurrent[its] = forward(
                own, tensors, inputs[its], self._recurrent[its]
            )
            if own.gaussian:
                self._log_std[its] = log_std_of(own, tensors)

    def _begin(self, count: int) -> None:
        own = self._architecture
        self._fresh = np.ones(count, bool)
        self._member, self._age = np.zeros((2, count), np.int64)
        self._recurrent = np.zeros((count, own.memory.units), np.float32)
        self._outputs, self._log_std = np.zeros((2, count, own.outputs), np.float32)
