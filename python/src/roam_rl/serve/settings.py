"""Reads the config's `env` section by the rules of roam's own settings."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from roam_rl.serve.errors import SettingError, suggestion

T = TypeVar("T")
_LARGEST_INTEGER = 2**31 - 1


def to_number(value: object) -> float | None:
    """Numbers may be quoted, or written as 10_000."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def to_text(value: object) -> str | None:
    text = str(value) if type(value) is int else value
    return text if isinstance(text, str) and text and text.isprintable() else None


def show(value: object) -> str:
    if isinstance(value, dict):
        return "a section"
    if value is None:
        return "nothing"
    text = repr(value) if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= 60 else f"{text[:60]}..."


class Section:
    """One mapping of the settings. `resolved` collects what was read, with defaults filled in.

    A reader raises SettingError, and takes a default of None to mean that the key is required.
    """

    def __init__(self, given: object, key: str, names: Sequence[str] | None = None) -> None:
        if not isinstance(given, dict | None):
            raise SettingError(key, f"expected a section, got {show(given)}")
        self.key = key
        self.given: dict[str, Any] = given or {}
        self.resolved: dict[str, Any] = {}
        for name in self.given:
            if names is not None and name not in names:
                self.reject(name, f"unknown key; {suggestion(name, names)}")

    def reject(self, name: str, problem: str) -> NoReturn:
        raise SettingError(f"{self.key}.{name}", problem)

    def read(
        self, name: str, default: T | None, expected: str, parse: Callable[[Any], T | None]
    ) -> T:
        value = parse(self.given[name]) if name in self.given else default
        if value is None and name in self.given:
            self.reject(name, f"expected {expected}, got {show(self.given[name])}")
        if value is None:
            self.reject(name, f"missing; expected {expected}")
        self.resolved[name] = value
        return value

    def read_list(
        self, name: str, default: list[T] | None, expected: str, parse: Callable[[Any], T | None]
    ) -> list[T]:
        """A lone value is a list of one."""

        def parse_all(given: object) -> list[T] | None:
            values = [parse(each) for each in (given if isinstance(given, list) else [given])]
            return None if None in values else [each for each in values if each is not None]

        return self.read(name, default, expected, parse_all)

    def text(self, name: str, default: str | None) -> str:
        expected = "one line of text, in quotes if it looks like a number"
        return self.read(name, default, expected, to_text)

    def choice(self, name: str, options: Sequence[str]) -> str:
        """The first option is the default."""
        expected = f"one of {', '.join(options)}"
        return self.read(name, options[0], expected, lambda v: v if v in options else None)

    def count(self, name: str, default: int, most: int = _LARGEST_INTEGER) -> int:
        def parse(given: object) -> int | None:
            number = to_number(given)
            return int(number) if number and number.is_integer() and 1 <= number <= most else None

        return self.read(name, default, f"a whole number in [1, {most}]", parse)

    def interval(self, name: str, default: list[float] | None = None) -> tuple[float, float]:
        expected = "a number or [low, high]"
        ends = self.read_list(name, default, expected, to_number)
        if len(ends) not in (1, 2) or not 0 <= ends[-1] - ends[0] < math.inf:
            self.reject(name, f"expected {expected}, got {show(ends)}")
        self.resolved[name] = [ends[0], ends[-1]]
        return ends[0], ends[-1]

    def section(self, name: str, names: Sequence[str] | None = None) -> "Section":
        """With no `names`, any keys will do."""
        child = Section(self.given.get(name), f"{self.key}.{name}", names)
        self.resolved[name] = child.resolved
        return child

    def sections(self, name: str, names: Sequence[str]) -> list["Section"]:
        """The default is one empty section."""
        given = self.given.get(name, [{}])
        if not isinstance(given, list) or not given:
            self.reject(name, f"expected a list of sections, got {show(given)}")
        children = [Section(each, f"{self.key}.{name}[{i}]", names) for i, each in enumerate(given)]
        self.resolved[name] = [child.resolved for child in children]
        return children
