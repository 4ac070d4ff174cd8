"""The service of proto/roam/v1/reward.proto."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import numpy as np

from roam_rl.proto import reward_pb2, reward_pb2_grpc, spec_pb2
from roam_rl.reward import state
from roam_rl.reward.steps import steps_from
from roam_rl.serve.errors import USER_ERRORS, EnvError, raised
from roam_rl.serve.gate import TokenGate
from roam_rl.serve.limits import MAX_MESSAGE_BYTES
from roam_rl.serve.metrics import Metrics

# The message travels in a header, which gRPC limits.
_LONGEST_MESSAGE = 2400


class RewardService(reward_pb2_grpc.RewardServiceServicer):
    def __init__(self, source: Callable[..., Any]) -> None:
        self._source = source
        self._reward: Any = source
        self._spec = spec_pb2.EnvSpec()

    def Open(  # noqa: N802
        self, request: reward_pb2.RewardServiceOpenRequest, context: grpc.ServicerContext
    ) -> reward_pb2.RewardServiceOpenResponse:
        self._spec = request.spec
        with _reporting("making it", context):
            if inspect.isclass(self._source):
                if request.task:
                    raise EnvError("a task's reward must be a function, since it has no state")
                self._reward = self._source()
                if request.state:
                    state.restore(self._reward, request.state)
        return reward_pb2.RewardServiceOpenResponse()

    def Compute(  # noqa: N802
        self, requests: Iterator[reward_pb2.ComputeRequest], context: grpc.ServicerContext
    ) -> reward_pb2.ComputeResponse:
        steps = steps_from((request.steps for request in requests), self._spec)
        with _reporting("calling it", context):
            given = self._reward(steps)
            rewards = np.asarray(given, "<f4")
            if given is None or rewards.shape not in ((len(steps),), (len(steps), 1)):
                got = "None" if given is None else f"shape {rewards.shape}"
                raise EnvError(f"expected a number for each of the {len(steps)} steps, got {got}")
            if len(bad := np.flatnonzero(~np.isfinite(rewards))):
                raise EnvError(f"it gave {rewards.flat[bad[0]]} for step {bad[0]}")
        return reward_pb2.ComputeResponse(rewards=rewards.tobytes())

    def Learn(  # noqa: N802
        self, requests: Iterator[reward_pb2.LearnRequest], context: grpc.ServicerContext
    ) -> reward_pb2.LearnResponse:
        steps = steps_from((request.steps for request in requests), self._spec)
        response = reward_pb2.LearnResponse()
        if self._reward is self._source:
            return response
        with _reporting("learn()", context):
            learn = getattr(self._reward, "learn", lambda _: None)
            for name, value in (learn(steps) or {}).items():
                response.metrics[name] = float(value)
        with _reporting("saving its state", context):
            response.state = state.save(self._reward)
        return response


@contextlib.contextmanager
def _reporting(what: str, context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except USER_ERRORS as error:
        message = (str(error) if isinstance(error, EnvError) else raised(what, error)).encode()
        if len(message) > _LONGEST_MESSAGE:
            half = _LONGEST_MESSAGE // 2
            message = message[:half] + b"\n...\n" + message[-half:]
        context.abort(grpc.StatusCode.INTERNAL, message.decode(errors="ignore"))


def serve(source: Callable[..., Any], token: bytes, announce: Callable[[object], None]) -> None:
    """On a free port of loopback, until the process is ended."""
    # One thread, so that the user's code always runs on the same.
    server = grpc.server(
        ThreadPoolExecutor(1),
        interceptors=[TokenGate(token, Metrics())],
        options=[("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)],
    )
    reward_pb2_grpc.add_RewardServiceServicer_to_server(RewardService(source), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    announce(f"127.0.0.1:{port}")
    server.wait_for_termination()
