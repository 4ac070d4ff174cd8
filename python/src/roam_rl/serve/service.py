"""roam.v1.EnvironmentService. `proto/roam/v1/environment.proto` states the contract."""

import contextlib
import functools
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from roam_rl.proto.environment_pb2 import (
    DescribeRequest,
    DescribeResponse,
    SimulateRequest,
    SimulateResponse,
)
from roam_rl.serve import status
from roam_rl.serve.batch import Batch, most_slots
from roam_rl.serve.describe import describe
from roam_rl.serve.domain import Domain
from roam_rl.serve.errors import OrderError, RequestError, UnknownSpecError
from roam_rl.serve.main_thread import MainThread, StoppedError
from roam_rl.serve.metrics import Metrics
from roam_rl.serve.shortcut import LARGEST_MESSAGE_BYTES, Shortcut
from roam_rl.serve.stock import Stock

M = TypeVar("M", bound=Message)


class _Domains:
    """Describing builds and plays every CMP, and each shard's stream asks again."""

    _MOST = 8

    def __init__(self, stock: Stock) -> None:
        self._stock = stock
        self._known: dict[str, tuple[str, Domain]] = {}  # By settings, with its spec_id.

    def of(self, settings: str) -> tuple[str, Domain]:
        known = self._known.pop(settings, None)
        self._known[settings] = known or (secrets.token_hex(), describe(self._stock, settings))
        if len(self._known) > self._MOST:
            del self._known[next(iter(self._known))]
        return self._known[settings]

    def named(self, spec_id: str) -> Domain:
        for name, domain in self._known.values():
            if name == spec_id:
                return domain
        raise UnknownSpecError("it does not know that spec_id")


class EnvironmentService:
    def __init__(self, stock: Stock, main_thread: MainThread, metrics: Metrics) -> None:
        self._stock = stock
        self._main_thread = main_thread
        self._metrics = metrics
        self._domains = _Domains(stock)
        self.port = 0  # On which it listens.
        self._open_calls = 0
        self._call_ended = threading.Condition()

    def handler(self) -> grpc.GenericRpcHandler:
        """It takes bytes, so that a message that does not parse is refused like any other."""
        return grpc.method_handlers_generic_handler(
            "roam.v1.EnvironmentService",
            {
                "Describe": grpc.unary_unary_rpc_method_handler(self._describe),
                "Simulate": grpc.stream_stream_rpc_method_handler(self._simulate),
            },
        )

    def wait_until_idle(self, seconds: float) -> None:
        with self._call_ended:
            self._call_ended.wait_for(lambda: self._open_calls == 0, seconds)

    def _describe(self, request: bytes, context: grpc.ServicerContext) -> bytes:
        def answer() -> DescribeResponse:
            settings = _parse(DescribeRequest, request).settings_json
            return DescribeResponse(spec=self._domains.of(settings)[1].spec, accepts_pings=True)

        self._count_while_open(context)
        return self._reply(context, answer)

    def _simulate(
        self, requests: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        self._count_while_open(context)
        stream = _Stream(self._domains, self._stock, self._metrics, self.port)
        try:
            with self._metrics.streams.track_inprogress():
                for request in requests:
                    yield self._reply(context, functools.partial(stream.answer, request))
                    if stream.shortcut is not None:
                        self._serve(stream.shortcut, stream, context)
                        stream.close_shortcut()
        finally:
            self._main_thread.post(stream.close)

    def _serve(self, shortcut: Shortcut, stream: "_Stream", context: grpc.ServicerContext) -> None:
        """Until the client closes it, or the stream is cancelled."""
        if not context.add_callback(shortcut.hang_up):
            return
        relay = functools.partial(shortcut.relay, stream.answer)
        with self._metrics.shortcuts.track_inprogress(), self._errors_ending(context):
            self._main_thread.repeat(shortcut.fileno(), relay, context.is_active)

    def _count_while_open(self, context: grpc.ServicerContext) -> None:
        """Until the client has its status or has gone, even if the handler is stuck."""

        def add(change: int) -> None:
            with self._call_ended:
                self._open_calls += change
                self._call_ended.notify_all()

        add(1)
        if not context.add_callback(lambda: add(-1)):
            add(-1)

    def _reply(self, context: grpc.ServicerContext, answer: Callable[[], Message]) -> bytes:
        with self._errors_ending(context):
            return self._main_thread.call(answer, context.is_active).SerializeToString()

    @contextlib.contextmanager
    def _errors_ending(self, context: grpc.ServicerContext) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not isinstance(error, StoppedError | UnknownSpecError):
                self._metrics.errors.inc()
            if status.is_the_clients_fault(error):
                self._metrics.bad_requests.inc()
            status.abort(context, error)


class _Stream:
    def __init__(self, domains: _Domains, stock: Stock, metrics: Metrics, port: int) -> None:
        self._port = port
        self._domains = domains
        self._stock = stock
        self._metrics = metrics
        self._batch: Batch | None = None
        self.shortcut: Shortcut | None = None

    def answer(self, message: bytes) -> SimulateResponse:
        request = _parse(SimulateRequest, message)
        kind = request.WhichOneof("request")
        if (kind == "open") != (self._batch is None):
            raise OrderError("a stream starts with Open, and has only one")
        if self._batch is None:
            return self._open(request.open)
        if kind == "step":
            start = time.perf_counter()
            states = self._batch.step(request.step.actions)
            self._metrics.step_seconds.observe(time.perf_counter() - start)
            self._metrics.steps.inc(len(states.endings))
            return SimulateResponse(states=states)
        if kind == "reset":
            states = self._batch.reset(request.reset.slots)
            self._metrics.resets.inc(len(request.reset.slots))
            return SimulateResponse(states=states)
        if kind == "render":
            return SimulateResponse(picture=self._batch.render(request.render))
        raise RequestError("expected an Open, Reset, Step or Render")

    def _open(self, request: SimulateRequest.Open) -> SimulateResponse:
        if request.spec_id:
            domain = self._domains.named(request.spec_id)
            response = SimulateResponse(spec_id=request.spec_id, accepts_pings=True)
        else:
            spec_id, domain = self._domains.of(request.settings_json)
            response = SimulateResponse(spec=domain.spec, spec_id=spec_id, accepts_pings=True)
        self._batch = Batch(domain, self._stock, request)
        fits = request.slots <= most_slots(domain, LARGEST_MESSAGE_BYTES)
        if request.shortcut and fits and not request.render:
            self.shortcut = Shortcut.take(self._port, request.shortcut)
        return response

    def close_shortcut(self) -> None:
        shortcut, self.shortcut = self.shortcut, None
        if shortcut is not None:
            shortcut.close()

    def close(self) -> None:
        self.close_shortcut()
        if self._batch is not None:
            self._batch.close()


def _parse(kind: type[M], message: bytes) -> M:
    try:
        return kind.FromString(message)
    except DecodeError:
        raise RequestError(f"the message is not a {kind.__name__}") from None
