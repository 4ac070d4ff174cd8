"""What can go wrong, by whose fault, and how it is put into words."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path

# What user code may raise. `signals.Stop` is not among them.
USER_ERRORS = (Exception, SystemExit, KeyboardInterrupt)

_PACKAGE = str(Path(__file__).parents[1])
_MOST_OPTIONS_SHOWN = 20


class UsageError(Exception):
    """A bad command line."""


class RequestError(Exception):
    """A malformed request."""


class SettingError(RequestError):
    """A bad setting, with the key that roam points at in the config."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")
        self.key = key


class UndeliveredError(Exception):
    """An answer could not be sent, so the client must replay its requests on a new stream."""


class UnknownSpecError(Exception):
    """The client is to open again, with its settings in full."""


class OrderError(Exception):
    """A request that came at the wrong time."""


class EnvError(Exception):
    """The user's code raised an exception, or gave a value that roam cannot use."""


def raised(what: str, error: BaseException) -> str:
    """A line about an exception, then its traceback from where the user's code begins."""
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames)
    return f"{what} raised {type(error).__name__}\n{''.join(lines).rstrip()}"


def suggestion(word: str, options: Iterable[str]) -> str:
    options = list(options)
    if nearest := difflib.get_close_matches(word[:60], options, n=1, cutoff=0.7):
        return f"did you mean {nearest[0]!r}?"
    if not options:
        return "there is none to choose from"
    more = ", ..." if len(options) > _MOST_OPTIONS_SHOWN else ""
    return f"expected one of {', '.join(options[:_MOST_OPTIONS_SHOWN])}{more}"
