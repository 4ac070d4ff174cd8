"""Turns SIGINT and SIGTERM into an exception in the main thread."""

import os
import signal
import threading
import time
from collections.abc import Callable

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_TO_EXIT = 9


class Stop(BaseException):
    """Raised in the main thread, once."""


class StopSignals:
    """Raises Stop, and ends the process a little later if user code will not let go.

    On SIGTERM another thread first calls `drain`, if that is set, while the main one works on.
    """

    def __init__(self) -> None:
        self.drain: Callable[[], None] | None = None
        # A handler waits for the main thread to run Python code. This pipe does not.
        self._heard, told = os.pipe()
        os.set_blocking(told, False)
        signal.set_wakeup_fd(told)
        threading.Thread(target=self._watch, daemon=True).start()
        for each in _STOP_SIGNALS:
            signal.signal(each, self._handle)
        os.register_at_fork(after_in_child=_restore)

    def _handle(self, number: int, frame: object) -> None:
        if number == signal.SIGTERM and self.drain:
            return
        for each in _STOP_SIGNALS:
            signal.signal(each, lambda *_: None)
        raise Stop

    def _watch(self) -> None:
        while (number := os.read(self._heard, 1)[0]) not in _STOP_SIGNALS:
            pass
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        if number == signal.SIGTERM and self.drain:
            self.drain()
        self.drain = None
        signal.pthread_kill(threading.main_thread().ident or 0, number)
        time.sleep(max(deadline - time.monotonic(), 0))
        os._exit(0)


def _restore() -> None:
    """A signal to a worker that a simulator forked is not one to the server."""
    signal.set_wakeup_fd(-1)
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_DFL)
