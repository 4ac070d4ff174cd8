"""From the command line to an exit code."""

import contextlib
import logging

from roam_rl.serve import options, process
from roam_rl.serve.errors import UsageError
from roam_rl.serve.signals import Stop, StopSignals

log = logging.getLogger("roam_rl")


def main() -> int:
    process.log_to_stderr(log)
    try:
        with contextlib.suppress(Stop):
            _serve(options.parse())
    except UsageError as error:
        log.error("%s", error)
        return 2
    except OSError as error:
        log.error("%s", error)
        return 1
    return 0


def _serve(chosen: options.Options) -> None:
    announce = process.reserve_stdout()
    process.allow_forks()
    process.show_warnings_once()
    signals = StopSignals()
    # These take a while, and may print or be interrupted.
    from roam_rl.serve.server import serve
    from roam_rl.serve.source import Source

    process.import_from_current_folder()
    serve(Source.load(chosen.id, chosen.feature_function), chosen, signals, announce)
