"""Gymnasium ids that this process has registered, and an env server would not find."""

import functools
import os
import re
import subprocess
import sys

import gymnasium

from roam_rl import factories
from roam_rl.serve.source import Source
from roam_rl.training.process import module_path


def is_local(id: str) -> bool:
    """Whether the id is registered here, and means nothing or something else to a new process."""
    return id in gymnasium.registry and _outline(id) != _outline_in_a_server(id)


def maker_of(id: str) -> factories.Function | None:
    """A function that takes the place of an id which a server could not make."""
    if maker := factories.maker_of(id):
        return maker
    return functools.partial(gymnasium.make, gymnasium.registry[id]) if is_local(id) else None


def _outline(id: str) -> str:
    """What two processes can compare of a registration, as one line."""
    spec = gymnasium.registry[id]
    parts = (spec.entry_point, spec.max_episode_steps, spec.kwargs)
    return re.sub(r" at 0x\w+|\s", "", ascii(parts))


@functools.cache
def _outline_in_a_server(id: str) -> str:
    printed = subprocess.run(
        [sys.executable, "-m", __name__, id],
        env=os.environ | {"PYTHONPATH": module_path()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="ascii",
        errors="replace",
    ).stdout
    return printed.strip().rpartition("\n")[2]  # Importing a package may print too.


if __name__ == "__main__":
    Source.load(sys.argv[1], None)
    print("\n" + _outline(sys.argv[1]))
