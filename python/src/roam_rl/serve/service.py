"""roam.v1.EnvironmentService. `proto/roam/v1/environment.proto` states the contract."""

import functools
from collections.abc import Callable, Iterator
from typing import TypeVar

import grpc

from roam_rl.proto import environment_pb2_grpc
from roam_rl.proto.environment_pb2 import (
    DescribeRequest,
    DescribeResponse,
    SimulateRequest,
    SimulateResponse,
)
from roam_rl.serve import status
from roam_rl.serve.batch import Batch
from roam_rl.serve.describe import describe
from roam_rl.serve.domain import Domain
from roam_rl.serve.errors import OrderError, RequestError
from roam_rl.serve.main_thread import MainThread
from roam_rl.serve.stock import Stock

T = TypeVar("T")


class EnvironmentService(environment_pb2_grpc.EnvironmentServiceServicer):
    def __init__(self, stock: Stock, main_thread: MainThread) -> None:
        self._stock = stock
        self._main_thread = main_thread
        # Describing builds and plays every CMP, and each shard's stream asks again.
        self._describe = functools.lru_cache(maxsize=8)(functools.partial(describe, stock))

    def Describe(self, request: DescribeRequest, context: grpc.ServicerContext) -> DescribeResponse:  # noqa: N802
        domain = self._call(context, lambda: self._describe(request.settings_json))
        return DescribeResponse(spec=domain.spec)

    def Simulate(  # noqa: N802
        self, requests: Iterator[SimulateRequest], context: grpc.ServicerContext
    ) -> Iterator[SimulateResponse]:
        stream = _Stream(self._describe, self._stock)
        try:
            for request in requests:
                yield self._call(context, functools.partial(stream.answer, request))
        finally:
            self._main_thread.post(stream.close)

    def _call(self, context: grpc.ServicerContext, function: Callable[[], T]) -> T:
        try:
            return self._main_thread.call(function)
        except BaseException as error:
            status.abort(context, error)


class _Stream:
    def __init__(self, describe: Callable[[str], Domain], stock: Stock) -> None:
        self._describe = describe
        self._stock = stock
        self._batch: Batch | None = None

    def answer(self, request: SimulateRequest) -> SimulateResponse:
        kind = request.WhichOneof("request")
        if (kind == "open") != (self._batch is None):
            raise OrderError("a stream starts with Open, and has only one")
        if self._batch is None:
            domain = self._describe(request.open.settings_json)
            self._batch = Batch(domain, self._stock, request.open)
            return SimulateResponse(spec=domain.spec)
        if kind == "step":
            return SimulateResponse(states=self._batch.step(request.step.actions))
        if kind == "reset":
            return SimulateResponse(states=self._batch.reset(request.reset.slots))
        if kind == "render":
            return SimulateResponse(picture=self._batch.render(request.render))
        raise RequestError("expected an Open, Reset, Step or Render")

    def close(self) -> None:
        if self._batch is not None:
            self._batch.close()
