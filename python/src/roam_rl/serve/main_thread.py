"""Runs all of the user's code on the main thread, one call at a time.

Environments are seldom written for threads. They share globals, own graphics contexts and install
signal handlers, and under the interpreter's lock they would gain little from running side by side.
"""

import contextlib
import functools
import os
import queue
import selectors
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple, NoReturn, TypeVar

from roam_rl.serve.signals import Stop

T = TypeVar("T")
_MOST_CALLS_A_ROUND = 4096


class StoppedError(Exception):
    """The main thread takes no more calls."""


class Call(NamedTuple):
    function: Callable[[], Any]
    result: Future[Any]
    is_wanted: Callable[[], bool]  # Whether a client still waits for the result.


class MainThread:
    def __init__(self) -> None:
        self.current: Call | None = None  # A new object for each call. Any thread may read it.
        self._calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
        # Each call is announced by a byte, so that one wait serves calls and sockets.
        self._heard, self._told = os.pipe()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._heard, selectors.EVENT_READ)
        self._lock = threading.Lock()
        self._waiting: set[Future[Any]] | None = set()  # None once stopped.

    def call(self, function: Callable[[], T], is_wanted: Callable[[], bool]) -> T:
        """From any other thread: waits for the function's result or exception."""
        future: Future[T] = Future()
        with self._awaited(future):
            self._ask(Call(function, future, is_wanted))
            return future.result()

    def repeat(self, fd: int, function: Callable[[], bool], is_wanted: Callable[[], bool]) -> None:
        """The same, but it is called whenever `fd` can be read, until it returns False."""
        call = Call(function, Future(), is_wanted)
        watch = functools.partial(self._selector.register, fd, selectors.EVENT_READ, call)
        with self._awaited(call.result):
            self.call(watch, is_wanted)
            call.result.result()

    def post(self, function: Callable[[], None]) -> None:
        """From any thread: asks for a call, and does not wait."""
        self._ask(Call(function, Future(), lambda: False))

    def run(self) -> NoReturn:
        """From the main thread: makes the calls, until a signal raises Stop."""
        while True:
            for key, _ in self._selector.select():
                if key.data is not None:
                    self._make(Call(*key.data), watched=key.fd)
                    continue
                # All that wait get a turn, as each socket does.
                for _ in os.read(self._heard, _MOST_CALLS_A_ROUND):
                    self._make(self._calls.get())

    def _ask(self, call: Call) -> None:
        self._calls.put(call)
        os.write(self._told, b".")

    @contextlib.contextmanager
    def _awaited(self, future: Future[Any]) -> Iterator[None]:
        with self._lock:
            if (waiting := self._waiting) is None:
                raise StoppedError
            waiting.add(future)
        try:
            yield
        finally:
            with self._lock:
                waiting.discard(future)

    def _make(self, call: Call, watched: int | None = None) -> None:
        self.current = call
        result, failure = None, None
        try:
            result = call.function()
        except Stop:
            raise
        except BaseException as error:
            failure = error
        finally:
            self.current = None
        if watched is not None:
            if result:
                return
            self._selector.unregister(watched)
        if failure is None:
            call.result.set_result(result)
        else:
            call.result.set_exception(failure)

    def stop(self) -> None:
        """From the main thread: fails the calls that wait, and all later ones."""
        with self._lock:
            for future in self._waiting or ():
                if not future.done():
                    future.set_exception(StoppedError())
            self._waiting = None
