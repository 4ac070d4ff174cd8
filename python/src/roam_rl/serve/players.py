"""What plays a stream's slots, and the sheet on which it writes their states."""

from collections.abc import Sequence
from math import fabs
from typing import Protocol

import numpy as np
from numpy import ndarray

from roam_rl.arrays import Floats
from roam_rl.proto.environment_pb2 import SimulateRequest
from roam_rl.serve import calls
from roam_rl.serve.domain import Domain
from roam_rl.serve.errors import EnvError
from roam_rl.serve.slot import Slot
from roam_rl.serve.source import Env
from roam_rl.serve.stock import Stock
from roam_rl.spaces.values import as_numbers

FLOAT = np.dtype("<f4")
Resets = Sequence[SimulateRequest.Reset.Slot]
_PLAIN = frozenset(map(np.dtype, (np.float32, np.float64)))
_LARGEST = float(np.finfo(FLOAT).max)


class SlotError(EnvError):
    def __init__(self, slot: int, problem: object) -> None:
        super().__init__(str(problem))
        self.slot = slot


class Sheet:
    """A row for each slot."""

    def __init__(self, domain: Domain, slots: int, rewarded: bool) -> None:
        self.table = np.zeros(
            (slots, domain.recorder.width), FLOAT if domain.origin is None else np.float64
        )
        self.rows = list(self.table)
        self.rewarded = rewarded
        self.rewards = np.zeros(slots, FLOAT)
        self.endings = bytearray(slots)


class Players(Protocol):
    """Requests have been checked by now. Faults are SlotErrors."""

    def reset(self, resets: Resets) -> None: ...
    def step(self, actions: Floats) -> None: ...
    def close(self, sound: bool) -> None: ...


class Singles:
    """An environment object for each slot."""

    def __init__(self, domain: Domain, stock: Stock, sheet: Sheet, render: bool) -> None:
        self._domain = domain
        self._sheet = sheet
        self._slots = [Slot(domain, stock, render) for _ in sheet.rows]
        self.envs: dict[int, Env] = {}

    def reset(self, resets: Resets) -> None:
        for reset in resets:
            index = reset.slot
            try:
                env = self._slots[index].prepare(reset.cmp, tuple(reset.parameters))
                self.envs[index] = env
                self._domain.recorder.reset(env, reset.seed, self._sheet.rows[index])
            except EnvError as error:
                raise SlotError(index, error) from None

    def step(self, actions: Floats) -> None:
        """This loop is most of the server's own time, so it calls as little as it can."""
        sheet, envs, recorder = self._sheet, self.envs, self._domain.recorder
        rows, plain_shape, rewards = sheet.rows, recorder.plain_shape, sheet.rewards.data
        for index, action in enumerate(self._domain.spaces.actions.decode(actions)):
            try:
                seen, reward, terminated, truncated, info = calls.step(envs[index], action)
                if type(seen) is ndarray and seen.shape == plain_shape and seen.dtype in _PLAIN:
                    rows[index][...] = seen
                else:
                    recorder.write(envs[index], seen, info, rows[index], after="step()")
                if terminated or truncated:
                    sheet.endings[index] = calls.ending(terminated, truncated)
                if sheet.rewarded:
                    rewards[index] = checked_reward(reward)  # type: ignore[call-overload]
            except EnvError as error:
                raise SlotError(index, error) from None

    def close(self, sound: bool) -> None:
        for slot in self._slots:
            slot.release(sound)


def checked_reward(value: object) -> float:
    if isinstance(value, float) and fabs(value) <= _LARGEST:
        return value
    array = as_numbers(value)
    if array is None or array.size != 1 or not abs(array.item()) <= _LARGEST:
        raise EnvError(f"the reward is {value!r:.60}; expected a finite number")
    return float(array.item())
