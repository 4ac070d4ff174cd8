"""Refuses calls that lack the token."""

import hashlib
import hmac
import logging
import math
import time
from collections.abc import Callable
from typing import Any, NoReturn

import grpc

from roam_rl.serve.metrics import Metrics

log = logging.getLogger(__name__)

_OPEN_TO_ALL = "/grpc.health.v1.Health/"
_SECONDS_BETWEEN_LOGS = 10


class TokenGate(grpc.ServerInterceptor):
    def __init__(self, token: bytes, metrics: Metrics) -> None:
        self._expected = _digest(b"Bearer " + token)
        self._metrics = metrics
        self._logged_at = -math.inf

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], call: grpc.HandlerCallDetails
    ) -> Any:
        given = dict(call.invocation_metadata).get("authorization", "")
        given = given.encode(errors="replace") if isinstance(given, str) else given
        if hmac.compare_digest(_digest(given), self._expected) or call.method.startswith(
            _OPEN_TO_ALL
        ):
            return continuation(call)
        # As a stream, whatever the method, so that no message of a stranger's is read.
        return grpc.stream_stream_rpc_method_handler(self._refuse)

    def _refuse(self, _: object, context: grpc.ServicerContext) -> NoReturn:
        self._metrics.bad_tokens.inc()
        if (now := time.monotonic()) - self._logged_at >= _SECONDS_BETWEEN_LOGS:
            self._logged_at = now
            log.warning("refused %s: its token is missing or wrong", context.peer())
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "the token is missing or wrong")


def _digest(text: bytes) -> bytes:
    """Of one length, so that comparing does not tell the token's."""
    return hashlib.sha256(text).digest()
