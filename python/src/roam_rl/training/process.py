"""Runs one command of the `roam` program, and reads its output."""

import collections
import contextlib
import json
import logging
import os
import re
import signal
import site
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from tqdm.auto import tqdm

from roam_rl.errors import InputError, RunError
from roam_rl.program import find_program

_BAD_INPUT = 2
_ERROR = "roam: error: "
# An epoch's line, advice on how to resume, or an env server's greeting.
_PROGRESS = re.compile(r"epoch \d+/\d+  |  roam |roam_rl: serving ")
_LOG_SECONDS = 5  # A simulator's own child may keep the pipe open for ever.

logger = logging.getLogger("roam_rl")


class _Log(threading.Thread):
    """Shows warnings and what the environment prints, and keeps the error for the exception."""

    def __init__(self, lines: Iterable[str]) -> None:
        super().__init__(daemon=True)
        self._lines = lines
        self._shown: collections.deque[str] = collections.deque(maxlen=30)
        self._error: list[str] = []

    def run(self) -> None:
        for line in (each.rstrip("\n") for each in self._lines):
            if self._error or line.startswith(_ERROR):
                self._error.append(line)
            elif _PROGRESS.match(line) or re.match("roam: (?!warning: )", line):
                logger.info("%s", line)
            else:
                self._shown.append(line)
                tqdm.write(line, file=sys.stderr)

    def message(self, code: int) -> str:
        ending = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
        error = "\n".join(self._error).removeprefix(_ERROR)
        if error and not error.endswith("see above"):
            return error
        return "\n".join([*self._shown, error or f"roam {ending}"])


def module_path() -> str:
    """The folders that this process imports from, beyond those of any Python like it."""
    usual = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    # roam adds the current folder itself, unless it opens a run that is not trusted there.
    folders = (Path(entry).absolute() for entry in sys.path if Path(entry).absolute() != Path.cwd())
    own = [str(each) for each in folders if not any(map(each.is_relative_to, usual))]
    return os.pathsep.join(filter(None, [*own, os.environ.get("PYTHONPATH")]))


def _answered(lines: Iterable[str], answers: IO[str] | None) -> Iterator[dict[str, Any]]:
    for line in lines:
        yield json.loads(line)
        if answers is not None:
            with contextlib.suppress(BrokenPipeError):  # Its exit code will say why.
                os.write(answers.fileno(), b"\n")


@contextlib.contextmanager
def json_lines(
    arguments: Sequence[str], lockstep: bool = False
) -> Iterator[Iterator[dict[str, Any]]]:
    """Gives what the command prints, line by line, and raises its error at the end.

    An exception in the block, KeyboardInterrupt among them, stops the command as Ctrl-C would.
    In `lockstep`, training goes on only once the next line is asked for.
    """
    program = find_program()
    variables = {"PYTHONPATH": module_path(), "ROAM_LOCKSTEP": "1" if lockstep else ""}
    process = subprocess.Popen(
        ["roam", *arguments],
        executable=program.path,
        env={**program.environment, **variables},
        stdin=subprocess.PIPE if lockstep else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        # Or else Ctrl-C would reach it twice, which ends it without closing the environments.
        start_new_session=True,
    )
    assert process.stdout is not None
    assert process.stderr is not None
    log = _Log(process.stderr)
    try:
        log.start()
        yield _answered(process.stdout, process.stdin)
        process.wait()
    finally:
        process.send_signal(signal.SIGINT)  # Nothing, if it has ended.
        with process.stdout:
            process.stdout.read()
        code = process.wait()
        if process.stdin is not None:
            process.stdin.close()
        log.join(_LOG_SECONDS)
        if not log.is_alive():
            process.stderr.close()
    if code != 0:
        raise (InputError if code == _BAD_INPUT else RunError)(log.message(code))


def flags(**values: object) -> list[str]:
    """None and False give no flag, and True a bare one."""
    return [
        "--" + name.replace("_", "-") + ("" if value is True else f"={value}")
        for name, value in values.items()
        if value is not None and value is not False
    ]
