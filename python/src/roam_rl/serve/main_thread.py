"""Runs all of the user's code on the main thread, one call at a time.

Environments are seldom written for threads. They share globals, own graphics contexts and install
signal handlers, and under the interpreter's lock they would gain little from running side by side.
"""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, NoReturn, TypeVar

from roam_rl.serve.signals import Stop

T = TypeVar("T")


class StoppedError(Exception):
    """The main thread takes no more calls."""


class Call(NamedTuple):
    function: Callable[[], Any]
    result: Future[Any]
    is_wanted: Callable[[], bool]  # Whether a client still waits for the result.


class MainThread:
    def __init__(self) -> None:
        self.current: Call | None = None  # Any thread may read it.
        self._calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._waiting: set[Future[Any]] | None = set()  # None once stopped.

    def call(self, function: Callable[[], T], is_wanted: Callable[[], bool]) -> T:
        """From any other thread: waits for the function's result or exception."""
        future: Future[T] = Future()
        with self._lock:
            if (waiting := self._waiting) is None:
                raise StoppedError
            waiting.add(future)
        self._calls.put(Call(function, future, is_wanted))
        try:
            return future.result()
        finally:
            with self._lock:
                waiting.discard(future)

    def post(self, function: Callable[[], None]) -> None:
        """From any thread: asks for a call, and does not wait."""
        self._calls.put(Call(function, Future(), lambda: False))

    def run(self) -> NoReturn:
        """From the main thread: makes the calls, until a signal raises Stop."""
        while True:
            self.current = call = self._calls.get()
            try:
                call.result.set_result(call.function())
            except Stop:
                raise
            except BaseException as error:
                call.result.set_exception(error)
            finally:
                self.current = None

    def stop(self) -> None:
        """From the main thread: fails the calls that wait, and all later ones."""
        with self._lock:
            for future in self._waiting or ():
                if not future.done():
                    future.set_exception(StoppedError())
            self._waiting = None
