"""Turns what Python calls a config into arguments of the `roam` program."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from roam_rl import factories
from roam_rl.errors import InputError
from roam_rl.training import registrations

Config = str | os.PathLike[str] | Mapping[str, Any] | factories.Function


def assignments(settings: Mapping[str, Any]) -> list[str]:
    return [f"--set={key}={_to_yaml(value)}" for key, value in settings.items()]


@contextlib.contextmanager
def config_argument(config: Config) -> Iterator[str]:
    """What the program takes for a config, which holds until the block ends."""
    if isinstance(config, str) and _is_id_that_roam_cannot_take(config):
        config = {"env": {"id": config}}
    if isinstance(config, str | os.PathLike):
        yield os.path.expanduser(config)  # noqa: PTH111 - A Path would drop a leading "./".
        return
    if isinstance(config, gymnasium.Env):
        raise InputError("expected a function that makes the environment, since roam needs many")
    if callable(config):
        config = {"env": {"id": config}}
    if not isinstance(config, Mapping):
        raise InputError(
            f"expected a preset, a path, a dict or a function, got a {type(config).__name__}"
        )
    with tempfile.TemporaryDirectory(prefix="roam-") as folder:
        path = Path(folder, "config.yaml")
        path.write_text(_to_yaml(_completed(config)), "utf-8")
        try:
            yield str(path)
        except InputError as error:
            # The user never saw that file.
            message = re.sub(rf"{re.escape(str(path))}(:\d+)*: ", "", str(error))
            if message.count(f"{factories.__name__}:") == 2:
                message += (
                    "\nThe function, or data that it refers to, has changed. Give another `out` "
                    "for a new run, or pass the run as the config to go on with the old function"
                )
            raise InputError(message) from None


def _is_id_that_roam_cannot_take(name: str) -> bool:
    """The program tells an id from a preset by its version, and a file comes before either."""
    if name not in gymnasium.registry or Path(name).exists():
        return False
    return gymnasium.registry[name].version is None or registrations.is_local(name)


def _completed(config: Mapping[str, Any]) -> dict[str, Any]:
    """Adds what a file gets from its name and its place."""
    config = dict(config)
    env, finetune = config.get("env"), config.get("finetune")
    name = config.get("extends", "run")
    if isinstance(env, Mapping) and "id" in env:
        config["env"] = {"type": "gymnasium", **env}
        given = factories.name_of(env["id"]) if callable(env["id"]) else str(env["id"])
        if not callable(env["id"]):
            config["env"]["id"] = registrations.maker_of(given) or env["id"]
        name = re.sub(r"\W+", "-", given)
    if isinstance(env, Mapping) or config.keys() & {"tasks", "algorithm"}:
        config["env_folder"] = Path.cwd() / config.get("env_folder", "")
    for key in ("init", "data"):
        if isinstance(finetune, Mapping) and finetune.get(key) not in (None, "", "none"):
            config["finetune"] = {**config["finetune"], key: Path.cwd() / finetune[key]}
    return {"name": name} | config


def _to_yaml(value: object) -> str:
    """JSON is YAML."""
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if callable(value):
        return factories.reference_to(value)
    raise InputError(f"a config cannot hold a {type(value).__name__}: {value!r}")
