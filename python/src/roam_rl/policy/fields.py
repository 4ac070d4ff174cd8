"""Reads the values of an architecture's JSON, and raises PolicyFileError on a bad one."""

import sys
from collections.abc import Collection
from typing import Any

from roam_rl.policy.errors import PolicyFileError

Section = dict[str, Any]


def section(value: object, name: str, keys: Collection[str]) -> Section:
    if not isinstance(value, dict):
        raise PolicyFileError(f"the {name} is {value!r:.60}; expected an object")
    for key in value:
        if key not in keys:
            raise PolicyFileError(f"unknown key {key!r} in the {name}; is roam_rl older than roam?")
    return value


def count(given: Section, key: str) -> int:
    if not _is_count(given.get(key)):
        raise bad(given, key, "a positive whole number")
    return int(given[key])


def counts(given: Section, key: str) -> tuple[int, ...]:
    if not isinstance(given.get(key), list) or not all(map(_is_count, given[key])):
        raise bad(given, key, "a list of positive whole numbers")
    return tuple(given[key])


def numbers(given: Section, key: str, length: int | None = None) -> tuple[float, ...]:
    if not (isinstance(given.get(key), list) and given[key] and all(map(_is_finite, given[key]))):
        raise bad(given, key, "a list of finite numbers")
    if length not in (None, len(given[key])):
        raise bad(given, key, f"{length} numbers")
    return tuple(map(float, given[key]))


def factor(given: Section, key: str) -> float:
    value = given.get(key, 1)
    if not _is_finite(value) or value <= 0:
        raise bad(given, key, "a positive number")
    return float(value)


def flag(given: Section, key: str) -> bool:
    if not isinstance(given.get(key, False), bool):
        raise bad(given, key, "true or false")
    return bool(given.get(key))


def choice(given: Section, key: str, options: tuple[str, ...]) -> str:
    if given.get(key) not in options:
        raise bad(given, key, " or ".join(options))
    return str(given[key])


def bad(given: Section, key: str, expected: str) -> PolicyFileError:
    found = f"{given[key]!r:.60}" if key in given else "missing"
    return PolicyFileError(f"the architecture's {key} is {found}; expected {expected}")


def _is_count(value: object) -> bool:
    return type(value) is int and value > 0


def _is_finite(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max
