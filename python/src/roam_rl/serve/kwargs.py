"""Reads keyword arguments, whose types only the environment knows."""

import contextlib
import re
from inspect import Parameter
from typing import Any

from roam_rl.serve.settings import Section
from roam_rl.serve.source import Source


def read_kwargs(parent: Section, source: Source) -> dict[str, Any]:
    """Text stays text, unless the constructor wants a number there.

    roam's YAML leaves `10_000`, `.inf` and anything in quotes as text.
    """
    section = parent.section("kwargs")
    section.resolved.update(section.given)
    return {
        name: _as_numbers(value) if _wants_numbers(source.parameters.get(name)) else value
        for name, value in section.given.items()
    }


def _wants_numbers(parameter: Parameter | None) -> bool:
    if parameter is None:
        return False
    if parameter.annotation is not Parameter.empty:
        words = set(re.findall(r"\w+", str(parameter.annotation)))
        return bool(words & {"int", "float"}) and "str" not in words
    defaults = (
        parameter.default if isinstance(parameter.default, tuple | list) else [parameter.default]
    )
    return bool(defaults) and all(type(each) in (int, float) for each in defaults)


def _as_numbers(value: object) -> object:
    if isinstance(value, list):
        return [_as_numbers(each) for each in value]
    if isinstance(value, str):
        for parse in (int, float):
            with contextlib.suppress(ValueError):
                return parse(value.lower().replace(".inf", "inf"))
    return value
