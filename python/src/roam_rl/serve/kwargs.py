"""Reads keyword arguments, whose types only the environment knows."""

import contextlib
import re
from inspect import Parameter
from typing import Any

from roam_rl.serve.settings import Section
from roam_rl.serve.source import Source

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# These are gymnasium.make's own, and in no constructor's signature.
_TYPES_OF_MAKE = {"max_episode_steps": {"int", "None"}, "disable_env_checker": {"bool"}}


def read_kwargs(parent: Section, source: Source) -> dict[str, Any]:
    """Text stays text, unless the constructor wants something else there.

    roam's YAML leaves `10_000`, `.inf`, `no`, `None` and anything in quotes as text.
    """
    section = parent.section("kwargs")
    section.resolved.update(section.given)
    return {
        name: _convert(
            value, _types(source.parameters.get(name)) or _TYPES_OF_MAKE.get(name, set())
        )
        for name, value in section.given.items()
    }


def _types(parameter: Parameter | None) -> set[str]:
    """The names of the types in its annotation, or else of its default."""
    if parameter is None:
        return set()
    if parameter.annotation is not Parameter.empty:
        return set(re.findall(r"\w+", str(parameter.annotation).replace("Optional", "None")))
    default = parameter.default
    defaults = default if isinstance(default, tuple | list) else [default]
    return {"None" if each is None else type(each).__name__ for each in defaults}


def _convert(value: object, types: set[str]) -> object:
    if isinstance(value, list):
        return [_convert(each, types) for each in value]
    if not isinstance(value, str):
        return value
    if "None" in types and value == "None":
        return None
    if "str" in types:
        return value
    if "bool" in types and value.lower() in _FLAGS:
        return _FLAGS[value.lower()]
    if types & {"int", "float"}:
        for parse in (int, float):
            with contextlib.suppress(ValueError):
                return parse(value.lower().replace(".inf", "inf"))
    return value
