"""Turns SIGINT and SIGTERM into an exception in the main thread."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import NoReturn

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_TO_EXIT = 9


class Stop(BaseException):
    """Raised in the main thread."""


class StopSignals:
    """Raises Stop, and ends the process if user code will not let go for some seconds after that.

    On SIGTERM another thread first calls `drain`, if that is set, while the main one works on.
    """

    def __init__(self) -> None:
        self.drain: Callable[[], None] | None = None
        # Has the main thread call a function once it is idle, in case user code swallowed Stop.
        self.post: Callable[[Callable[[], None]], None] | None = None
        self._shielded = False
        self._held_back = False
        self._progress_at = 0.0
        # A handler waits for the main thread to run Python code. This pipe does not.
        self._heard, told = os.pipe()
        os.set_blocking(told, False)
        signal.set_wakeup_fd(told)
        threading.Thread(target=self._watch, daemon=True).start()
        for each in _STOP_SIGNALS:
            signal.signal(each, self._handle)
        os.register_at_fork(after_in_child=_restore)

    @contextlib.contextmanager
    def shield(self) -> Iterator[None]:
        """From the main thread: holds Stop back until the block is over."""
        self._shielded = True
        try:
            yield
        finally:
            self._progress_at = time.monotonic()
            self._shielded = False
            if self._held_back:
                self._stop()

    def _handle(self, number: int, frame: object) -> None:
        if number == signal.SIGTERM and self.drain:
            return
        if self._shielded:
            self._held_back = True
        else:
            self._stop()

    def _stop(self) -> NoReturn:
        for each in _STOP_SIGNALS:
            signal.signal(each, lambda *_: None)
        self._held_back = False
        raise Stop

    def _watch(self) -> None:
        while (number := os.read(self._heard, 1)[0]) not in _STOP_SIGNALS:
            pass
        self._progress_at = time.monotonic()
        if number == signal.SIGTERM and self.drain:
            self.drain()
        self.drain = None
        signal.pthread_kill(threading.main_thread().ident or 0, number)
        if self.post:
            self.post(self._stop)
        # Each environment that closes earns the next one more time.
        while (left := self._progress_at + _SECONDS_TO_EXIT - time.monotonic()) > 0:
            time.sleep(left)
        os._exit(0)


def _restore() -> None:
    """A signal to a worker that a simulator forked is not one to the server."""
    signal.set_wakeup_fd(-1)
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_DFL)
