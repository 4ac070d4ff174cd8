"""The slots of one stream. The checks and their words are those of roam's own servers."""

import numpy as np

from roam_rl.arrays import Floats
from roam_rl.proto.environment_pb2 import SimulateRequest, SimulateResponse
from roam_rl.serve import calls
from roam_rl.serve.domain import Domain
from roam_rl.serve.errors import EnvError, OrderError, RequestError, suggestion
from roam_rl.serve.limits import MAX_MESSAGE_BYTES, MAX_SLOTS
from roam_rl.serve.packs import Packs
from roam_rl.serve.players import FLOAT, Players, Resets, Sheet, Singles, SlotError
from roam_rl.serve.stock import Stock

_FRAMING_BYTES = 64


class Batch:
    def __init__(self, domain: Domain, stock: Stock, request: SimulateRequest.Open) -> None:
        slots, task = request.slots, request.task
        if not 1 <= slots <= MAX_SLOTS:
            raise RequestError(f"expected 1 to {MAX_SLOTS} slots, got {slots}")
        if slots > (most := most_slots(domain, MAX_MESSAGE_BYTES)):
            raise RequestError(
                f"a step of {slots} slots would not fit in a message of {MAX_MESSAGE_BYTES >> 20} "
                f"MiB; expected at most {most}, so lower rollout.shard_size"
            )
        if task and task not in domain.spec.tasks:
            raise RequestError(f"unknown task {task!r}; {suggestion(task, domain.spec.tasks)}")
        if request.render and not domain.spec.can_render:
            raise RequestError(f"{stock.source.id} cannot render: it has no rgb_array mode")
        self._domain = domain
        self._renders = request.render
        self._count = slots
        self._sheet = sheet = Sheet(domain, slots, rewarded=bool(task))
        self._players: Players = (
            Packs(domain, stock, sheet)
            if domain.vectorised and not request.render
            else Singles(domain, stock, sheet, request.render)
        )
        self._sound = True
        self._cmps = [0] * slots
        self._started = np.zeros(slots, bool)
        self._all_started = False

    def reset(self, resets: Resets) -> SimulateResponse.States:
        if len(resets) > self._count:
            raise RequestError(f"expected at most {self._count} resets, got {len(resets)}")
        for reset in resets:
            self._check_reset(reset)
            self._cmps[reset.slot] = reset.cmp
        try:
            self._players.reset(resets)
        except SlotError as error:
            raise self._fault(error.slot, error) from None
        for reset in resets:
            self._sheet.rewards[reset.slot] = self._sheet.endings[reset.slot] = 0
            self._started[reset.slot] = True
        self._all_started = bool(self._started.all())
        return self._states()

    def step(self, packed: bytes) -> SimulateResponse.States:
        actions, endings = self._unpack(packed), self._sheet.endings
        if endings.count(0) < self._count or not self._all_started:
            idle = np.argmax(~self._started | (np.array(endings) != 0))
            raise OrderError(f"slot {idle} must be reset before it can step")
        try:
            self._players.step(actions)
        except SlotError as error:
            raise self._fault(error.slot, error) from None
        return self._states()

    def render(self, request: SimulateRequest.Render) -> SimulateResponse.Picture:
        self._check_slot(request.slot)
        if not 16 <= request.size <= 2048:
            raise RequestError(f"expected a size from 16 to 2048, got {request.size}")
        if not self._renders or not isinstance(self._players, Singles):
            raise OrderError("a stream that renders must say so in its Open")
        if (env := self._players.envs.get(request.slot)) is None:
            raise OrderError(f"slot {request.slot} must be reset before it can be rendered")
        try:
            pixels = calls.render(env)
        except EnvError as error:
            raise self._fault(request.slot, error) from None
        height, width, _ = pixels.shape
        return SimulateResponse.Picture(width=width, height=height, pixels=pixels.tobytes())

    def close(self) -> None:
        self._players.close(self._sound)

    def _check_slot(self, slot: int) -> None:
        if not 0 <= slot < self._count:
            raise RequestError(f"expected a slot from 0 to {self._count - 1}, got {slot}")

    def _check_reset(self, reset: SimulateRequest.Reset.Slot) -> None:
        self._check_slot(reset.slot)
        cmps = self._domain.spec.cmps
        if not 0 <= reset.cmp < len(cmps):
            raise RequestError(f"expected a CMP from 0 to {len(cmps) - 1}, got {reset.cmp}")
        cmp = cmps[reset.cmp]
        if len(reset.parameters) != len(cmp.parameters) or not all(
            parameter.range.low <= value <= parameter.range.high
            for parameter, value in zip(cmp.parameters, reset.parameters, strict=True)
        ):
            count = f"{len(cmp.parameters)} parameter{'' if len(cmp.parameters) == 1 else 's'}"
            raise RequestError(f"CMP {cmp.name!r} takes {count}, each within its range")

    def _unpack(self, packed: bytes) -> Floats:
        layout, slots = self._domain.spaces.actions, self._count
        if len(packed) % FLOAT.itemsize:
            raise RequestError("the actions are not whole float32 values")
        values = np.frombuffer(packed, FLOAT)
        if values.size != slots * layout.width:
            raise RequestError(
                f"expected {slots} actions of {layout.width} values, got {values.size} values"
            )
        valid, expected = np.isfinite(values), "a finite one"
        if (layout.choices or layout.branches) and valid.all():
            choices = np.resize(layout.choices or layout.branches, values.size)
            valid = (values == np.floor(values)) & (values >= 0) & (values < choices)
            expected = f"a choice from 0 to {choices[np.argmin(valid)] - 1}"
        if not valid.all():
            raise RequestError(f"an action is {values[~valid][0]:g}; expected {expected}")
        return values.reshape(slots, layout.width)

    def _states(self) -> SimulateResponse.States:
        table, layout = self._sheet.table, self._domain.spaces.observations
        if self._domain.origin is not None:
            table = np.where(self._started[:, None], table - self._domain.origin, 0).astype(FLOAT)
        if not np.isfinite(table).all():
            index, column = np.argwhere(~np.isfinite(table))[0]
            name = self._domain.column_names[column]
            raise self._fault(index, f"{name} is {table[index, column]}; expected a finite float32")
        observations = layout.encode(table[:, : layout.entries])
        if not self._all_started:
            observations = np.where(self._started[:, None], observations, np.float32(0))
        return SimulateResponse.States(
            observations=observations.astype(FLOAT, copy=False).tobytes(),
            features=table[:, -len(self._domain.spec.features) :].tobytes(),
            rewards=self._sheet.rewards.tobytes(),
            endings=bytes(self._sheet.endings),
        )

    def _fault(self, index: int, problem: object) -> EnvError:
        self._sound = False
        return EnvError(f"in CMP {self._domain.spec.cmps[self._cmps[index]].name!r}, {problem}")


def most_slots(domain: Domain, message_bytes: int) -> int:
    observation = domain.spaces.observations.width
    state_bytes = (observation + len(domain.spec.features) + 1) * FLOAT.itemsize + 1
    action_bytes = domain.spaces.actions.width * FLOAT.itemsize
    return (message_bytes - _FRAMING_BYTES) // max(state_bytes, action_bytes)
