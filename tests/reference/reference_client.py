"""A minimal client of the env protocol."""

import json
import queue
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from roam_rl.proto.environment_pb2 import SimulateRequest, SimulateResponse
from roam_rl.proto.environment_pb2_grpc import EnvironmentServiceStub

# Only turns a hung server into a failure.
STREAM_DEADLINE_SECONDS = 300
TERMINATED, TRUNCATED = 1, 2


class States(NamedTuple):
    observations: np.ndarray
    features: np.ndarray
    rewards: np.ndarray
    endings: np.ndarray


class Envs:
    """The slots of one Simulate stream."""

    def __init__(
        self, stub: EnvironmentServiceStub, settings: dict[str, Any], slots: int, task: str = ""
    ) -> None:
        self.slots, self._task = slots, task
        self._requests: queue.SimpleQueue[SimulateRequest | None] = queue.SimpleQueue()
        self._responses = stub.Simulate(
            iter(self._requests.get, None), timeout=STREAM_DEADLINE_SECONDS
        )
        request = SimulateRequest.Open(settings_json=json.dumps(settings), slots=slots, task=task)
        self.spec = self._ask(SimulateRequest(open=request)).spec

    def reset(self, cmp: str | None = None, first_seed: int = 0) -> States:
        """Resets every slot, with consecutive seeds, in the named CMP or else the first."""
        index = 0 if cmp is None else [each.name for each in self.spec.cmps].index(cmp)
        values = [parameter.range.low for parameter in self.spec.cmps[index].parameters]
        slots = [
            SimulateRequest.Reset.Slot(
                slot=slot, cmp=index, parameters=values, seed=first_seed + slot
            )
            for slot in range(self.slots)
        ]
        return self._states(SimulateRequest(reset=SimulateRequest.Reset(slots=slots)))

    def step(self, actions: np.ndarray) -> States:
        step = SimulateRequest.Step(actions=actions.astype("<f4").tobytes())
        return self._states(SimulateRequest(step=step))

    def episodes(self, actions: np.ndarray, cmp: str | None = None) -> States:
        """Resets, then plays actions [steps, slots, ...]. Gives states [steps + 1, slots, ...]."""
        states = [self.reset(cmp), *(self.step(action) for action in actions)]
        return States(*(np.stack(part) for part in zip(*states, strict=True)))

    def close(self) -> None:
        self._requests.put(None)
        self._responses.cancel()

    def _ask(self, request: SimulateRequest) -> SimulateResponse:
        self._requests.put(request)
        return next(self._responses)

    def _states(self, request: SimulateRequest) -> States:
        states = self._ask(request).states
        assert self._task or not any(states.endings), "an episode ended without a task"
        return States(
            np.frombuffer(states.observations, "<f4").reshape(self.slots, -1),
            np.frombuffer(states.features, "<f4").reshape(self.slots, -1),
            np.frombuffer(states.rewards, "<f4"),
            np.frombuffer(states.endings, np.uint8),
        )


OpenEnvs = Callable[..., Envs]  # From the settings, the slots, and any task.
