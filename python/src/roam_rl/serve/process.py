"""What the server changes about its process: output, imports and forks."""

import logging
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast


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


def show_warnings_once() -> None:
    """Python forgets what it has shown when a filter changes, as on each step of dm_control."""
    show, shown = warnings.showwarning, set[tuple[str, int]]()

    def show_once(
        message: Warning | str, category: type[Warning], filename: str, lineno: int, *rest: Any
    ) -> None:
        if (filename, lineno) not in shown:
            shown.add((filename, lineno))
            show(message, category, filename, lineno, *rest)

    warnings.showwarning = cast(Any, show_once)


def import_from_current_folder() -> None:
    """After PYTHONPATH, so that a module beside the config wins over a namesake here."""
    named = filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))
    first = [str(Path(folder).absolute()) for folder in (*named, ".")]
    sys.path[:] = dict.fromkeys(first + sys.path)


def allow_forks() -> None:
    """Call before importing gRPC, whose fork handlers would hang a simulator's workers."""
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
