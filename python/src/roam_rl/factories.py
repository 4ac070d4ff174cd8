"""Hands env servers the functions that they cannot import, such as those of a notebook.

Each is pickled into the user's own data folder, and a config names it as an attribute of this
module. So a run folder holds no code, and a run can only call what this user has stored.
"""

import contextlib
import dataclasses
import functools
import hashlib
import io
import os
import pickle
import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from roam_rl.errors import InputError
from roam_rl.serve.errors import UsageError

Function = Callable[..., object]

_STORED_NAME = re.compile(r"\w+_[0-9a-f]{16}")
# What Python adds to a class, and does not bear on what the class does.
_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}
# Their state differs from process to process.
_GLOBAL_GENERATORS = (cast(Any, random.random).__self__, cast(Any, np.random.uniform).__self__)


def name_of(function: Function) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__name__", "")
    return name if name.isidentifier() else "env"


def reference_to(function: Function) -> str:
    """The `MODULE:FUNCTION` under which an env server finds it."""
    if _is_importable(function):
        return f"{function.__module__}:{function.__qualname__}"
    try:
        stored = (function, _registrations_named_in(cloudpickle.dumps(function)))
        name = f"{name_of(function)}_{_fingerprint(stored)}"
        pickled = cloudpickle.dumps(stored)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot send {name_of(function)} to an env server: {error}. Create such objects "
            "inside the function, or move it to a module"
        ) from error
    _folder().mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=_folder(), delete=False) as draft:
        draft.write(pickled)
    Path(draft.name).replace(_folder() / name)
    return f"{__name__}:{name}"


def maker_of(id: str) -> Function | None:
    """A function for an id that only this process can make, since it defined the environment."""
    entry_point = gymnasium.registry[id].entry_point if id in gymnasium.registry else None
    if callable(entry_point) or str(entry_point).startswith("__main__:"):
        return functools.partial(gymnasium.make, id)
    return None


def _folder() -> Path:
    """Pickled code suits only the version of Python that compiled it."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return data / "roam/factories" / str(sys.implementation.cache_tag)


def _is_importable(value: Any) -> bool:
    module = sys.modules.get(getattr(value, "__module__", None) or "__main__")
    if module is None or module.__name__ == "__main__":
        return False
    with contextlib.suppress(AttributeError):
        return functools.reduce(getattr, value.__qualname__.split("."), module) is value
    return False


def _registrations_named_in(pickled: bytes) -> list[EnvSpec]:
    """A server has not run the imports and `register` calls that a `gymnasium.make` relies on."""
    return [
        dataclasses.replace(spec, entry_point=cast(Any, load_env_creator(str(spec.entry_point))))
        if str(spec.entry_point).startswith("__main__:")
        else spec
        for _, spec in sorted(gymnasium.registry.items())
        if spec.name.encode() in pickled and not str(spec.entry_point).startswith("gymnasium.")
    ]


class _EssencePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out what differs between two runs of one notebook: file names, lines, class ids."""

    def persistent_id(self, value: Any) -> str | None:
        if any(value is each for each in _GLOBAL_GENERATORS):
            return "generator"
        if type(value) in (set, frozenset):  # Their order changes from process to process.
            return repr(sorted(map(repr, value)))
        if type(value) is list and all(isinstance(each, ModuleType) for each in value):
            return "[]"  # The submodules that happened to be imported.
        if type(value) is str:  # Which equal strings are one object must not count either.
            return (
                "script"
                if value == getattr(sys.modules["__main__"], "__file__", None)
                else repr(value)
            )
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return list, ([value.co_code, value.co_consts, value.co_names, value.co_varnames],)
        if isinstance(value, type) and value.__module__ != "builtins" and not _is_importable(value):
            members = {key: each for key, each in vars(value).items() if key not in _BOOKKEEPING}
            return str, (value.__qualname__,), (value.__bases__, members)
        if isinstance(value, gymnasium.Space):  # Sampling from it must change nothing.
            return list, ([type(value), vars(value) | {"_np_random": None}],)
        return super().reducer_override(value)


def _fingerprint(value: object) -> str:
    """The same code resumes its run after a restart, and other code or data makes another run."""
    essence = io.BytesIO()
    _EssencePickler(essence).dump(value)
    return hashlib.sha256(essence.getvalue()).hexdigest()[:16]


@functools.cache
def __getattr__(name: str) -> Function:
    if not _STORED_NAME.fullmatch(name):
        raise AttributeError(name)
    path = _folder() / name
    if not path.exists():
        raise UsageError(
            f"this run was trained on a function from a script or notebook, which is not in "
            f"{path.parent}; pass the same function to roam_rl.train to put it there"
        )
    try:
        function, registrations = pickle.loads(path.read_bytes())
    except Exception as error:  # Loading runs the imports of the user's code.
        raise UsageError(f"cannot load {path}: {error!r}") from None
    for spec in registrations:
        gymnasium.registry.setdefault(spec.id, spec)
    return cast(Function, function)
