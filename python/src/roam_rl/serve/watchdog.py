"""Ends the process when the user's code hangs, so that its supervisor starts a sound one.

Python cannot take the main thread back, and every other stream is waiting for it. Nor can a server
tell a client that gave up from one that died during a step that is merely slow. So a call is hung
only if it has both outlived its client and taken longer than any step should.
"""

import logging
import os
import sys
import threading
import time
import traceback

from roam_rl.serve.main_thread import MainThread

log = logging.getLogger(__name__)

_SECONDS_WITHOUT_CLIENT = 5
_POLL_SECONDS = 0.25
_LONGEST_GAP_SECONDS = 1


def start(main_thread: MainThread, hang_seconds: float) -> None:
    threading.Thread(target=_watch, args=(main_thread, hang_seconds), daemon=True).start()


def _watch(main_thread: MainThread, hang_seconds: float) -> None:
    watched, started_at, wanted_at, now = None, 0.0, 0.0, 0.0
    while True:
        before = time.monotonic()
        time.sleep(_POLL_SECONDS)
        # Time in which the whole process was suspended is no fault of the environment's.
        now += min(time.monotonic() - before, _LONGEST_GAP_SECONDS)
        call = main_thread.current
        if call is not watched:
            watched, started_at, wanted_at = call, now, now
        if call is None or call.is_wanted():
            wanted_at = now
        elif now - wanted_at >= _SECONDS_WITHOUT_CLIENT and now - started_at >= hang_seconds:
            log.error(
                "exiting: the environment has been in one call for %.0f s, and no client waits "
                "for it. If it is only slow, raise --hang-seconds. It is stuck at:\n%s",
                now - started_at,
                _main_stack(),
            )
            os._exit(1)


def _main_stack() -> str:
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    return "".join(traceback.format_stack(frame)).rstrip()
