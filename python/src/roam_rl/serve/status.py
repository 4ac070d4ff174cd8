"""Turns exceptions into gRPC statuses."""

import itertools
import logging
import os
from typing import NoReturn

import grpc

from roam_rl.serve.errors import (
    EnvError,
    OrderError,
    RequestError,
    SettingError,
    UndeliveredError,
    UnknownSpecError,
    raised,
)
from roam_rl.serve.main_thread import StoppedError

log = logging.getLogger(__name__)

# A status travels in headers, which gRPC limits to 8 kB after escaping.
_LONGEST_MESSAGE = 6000
_LONGEST_KEY = 500
_GAP = "\n[... the middle is in the server's log ...]\n"
# Set by a roam that starts this server. It prints the errors that it is sent, to the same log.
_SHARED_LOG = bool(os.getenv("ROAM_SHARED_LOG"))


def is_the_clients_fault(error: BaseException) -> bool:
    """A bad setting is the user's, and any sound client would pass it on."""
    return isinstance(error, RequestError | OrderError) and not isinstance(error, SettingError)


def abort(context: grpc.ServicerContext, error: BaseException) -> NoReturn:
    """Logs an error and ends the call with it."""
    if isinstance(error, StoppedError):
        context.abort(grpc.StatusCode.UNAVAILABLE, "the server is shutting down")
    if isinstance(error, UndeliveredError):
        context.abort(grpc.StatusCode.UNAVAILABLE, str(error))
    if isinstance(error, UnknownSpecError):
        context.abort(grpc.StatusCode.NOT_FOUND, str(error))
    code, message = grpc.StatusCode.INTERNAL, str(error)
    if isinstance(error, RequestError):
        code = grpc.StatusCode.INVALID_ARGUMENT
    elif isinstance(error, OrderError):
        code = grpc.StatusCode.FAILED_PRECONDITION
    elif not isinstance(error, EnvError):
        message = raised("the server", error)
    if isinstance(error, SettingError):
        key = error.key.encode(errors="replace")[:_LONGEST_KEY]
        context.set_trailing_metadata((("roam-key-bin", key),))
    sent = _shortened(message)
    if is_the_clients_fault(error):
        log.error("dropped %s: %s", context.peer(), message)
    elif _GAP in sent or not _SHARED_LOG:
        log.error("%s", message)
    context.abort(code, sent)


def _shortened(message: str) -> str:
    """A traceback matters most at its ends."""
    message = message.encode(errors="backslashreplace").decode()
    if _fitting(message, _LONGEST_MESSAGE) == len(message):
        return message
    head = _fitting(message, _LONGEST_MESSAGE // 3)
    tail = _fitting(message[::-1], _LONGEST_MESSAGE * 2 // 3 - 2 * len(_GAP))
    return message[:head] + _GAP + message[-tail:]


def _fitting(text: str, limit: int) -> int:
    """How many of the first characters fit in `limit` bytes once percent-escaped."""
    sizes = (1 if " " <= c <= "~" and c != "%" else 3 * len(c.encode()) for c in text[:limit])
    return sum(total <= limit for total in itertools.accumulate(sizes))
