"""Makes, keeps and closes environments."""

import logging
from collections.abc import Mapping
from typing import Any

from roam_rl.serve.errors import USER_ERRORS, raised
from roam_rl.serve.signals import StopSignals
from roam_rl.serve.source import Env, Source

log = logging.getLogger(__name__)

_MOST_SPARE = 256


class Stock:
    """Knows every live environment, so that stopping the server closes them all.

    A signal interrupts neither making nor closing, which would leave a simulator behind.
    """

    def __init__(self, source: Source, signals: StopSignals) -> None:
        self.source = source
        self._signals = signals
        self._live: dict[int, Env] = {}
        self._spare: list[tuple[str, Env]] = []  # Oldest first, by their keyword arguments.

    def make(self, kwargs: Mapping[str, Any]) -> Env:
        with self._signals.shield():
            env = self.source.make(kwargs)
            self._live[id(env)] = env
        return env

    def take_spare(self, kwargs: Mapping[str, Any]) -> Env | None:
        wanted = repr(kwargs)
        for index, (made_with, _) in enumerate(self._spare):
            if made_with == wanted:
                return self._spare.pop(index)[1]
        return None

    def keep_spare(self, kwargs: Mapping[str, Any], env: Env) -> None:
        self._spare.append((repr(kwargs), env))
        if len(self._spare) > _MOST_SPARE:
            self.close(self._spare.pop(0)[1])

    def close(self, env: Env) -> None:
        with self._signals.shield():
            self._live.pop(id(env), None)
            try:
                env.close()
            except USER_ERRORS as error:  # The episodes that it gave are sound.
                log.warning("%s", raised("close()", error))

    def close_all(self) -> None:
        self._spare.clear()
        for env in list(self._live.values()):
            self.close(env)
