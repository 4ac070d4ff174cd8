"""What the server changes about its process: output, imports, forks and signals."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 5


class Stop(BaseException):
    """Raised in the main thread on SIGINT or SIGTERM."""


def reserve_stdout() -> Callable[[object], None]:
    """Sends all output to standard error, C libraries' too. Returns a way to print for real."""
    reserved = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return lambda line: print(line, file=reserved, flush=True)


def log_to_stderr(log: logging.Logger) -> None:
    """Leaves the root logger to the user's code."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("roam_rl: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def import_from_current_folder() -> None:
    """After PYTHONPATH, so that a module beside the config wins over a namesake here."""
    named = filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))
    first = [str(Path(folder).absolute()) for folder in (*named, ".")]
    sys.path[:] = dict.fromkeys(first + sys.path)


def allow_forks() -> None:
    """Call before importing gRPC, whose fork handlers would hang a simulator's workers."""
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")


def stop_on_signals() -> None:
    """Raises Stop once, and ends the process a little later if user code will not let go."""

    def stop(number: int, frame: object) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, lambda *_: None)
        raise Stop

    def watch() -> None:
        while os.read(heard, 1)[0] not in _STOP_SIGNALS:
            pass
        time.sleep(_GRACE_SECONDS)
        os._exit(0)

    # A handler waits for the main thread to run Python code. This pipe does not.
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told)
    threading.Thread(target=watch, daemon=True).start()
    for each in _STOP_SIGNALS:
        signal.signal(each, stop)
    os.register_at_fork(after_in_child=_restore_signals)


def _restore_signals() -> None:
    """A signal to a worker that a simulator forked is not one to the server."""
    signal.set_wakeup_fd(-1)
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_DFL)
