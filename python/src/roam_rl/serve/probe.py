"""Learns what the settings cannot say by playing a few steps. A fault blames a key."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roam_rl.serve import calls
from roam_rl.serve.cmp_class import Entry
from roam_rl.serve.domain import Spaces
from roam_rl.serve.errors import EnvError, SettingError
from roam_rl.serve.quantities import Quantity, find_quantities, zeroed
from roam_rl.serve.recorder import Recorder
from roam_rl.serve.source import Env, Source
from roam_rl.serve.stock import Stock
from roam_rl.spaces import ActionLayout

_STEPS = 8


@dataclass(frozen=True)
class Glimpse:
    spaces: Spaces
    quantities: list[Quantity]
    blank_info: calls.Info
    can_render: bool


def glimpse(stock: Stock, entry: Entry) -> Glimpse:
    """Looks after a step, since `info` often has more keys then than after a reset."""
    source = stock.source
    with _trial(stock, entry, entry.extremes()[0]) as env:
        spaces = Spaces(env)
        calls.reset(env, seed=0)
        steps = []
        for action in _actions(spaces.actions, seed=0):
            observation, _, terminated, truncated, info = calls.step(env, action)
            steps.append(_quantities(source, env, observation, info))
            if len(steps) == 1:
                blank_info = {key: zeroed(info[key]) for key in info}
            if terminated or truncated:
                break
        # A number that starts as 0 and then grows by floats is not discrete.
        continuous = {each.name for step in steps for each in step if not each.discrete}
        quantities = [replace(each, discrete=each.name not in continuous) for each in steps[0]]
        offers_pictures = "rgb_array" in env.metadata.get("render_modes", ())
        can_render = env.render_mode == "rgb_array" or (
            offers_pictures and source.takes_render_mode
        )
        return Glimpse(spaces, quantities, blank_info, can_render)


def check_entry(stock: Stock, entry: Entry, spaces: Spaces, recorder: Recorder) -> bool:
    """Plays both ends of an entry's ranges. Returns whether a reset seems to wipe the past."""
    forgets = True
    for parameters in entry.extremes():
        with _trial(stock, entry, parameters) as env:
            spaces.check(env)
            first, _, again = (_play(env, spaces.actions, recorder, seed) for seed in (1, 2, 1))
            forgets &= first == again
    return forgets


def _quantities(source: Source, env: Env, observation: object, info: calls.Info) -> list[Quantity]:
    quantities = list(find_quantities(info, in_info=True))
    if source.feature_function is None:
        return quantities
    try:
        computed = calls.features(source.feature_function, env, observation, info)
        return quantities + _computed_quantities(computed)
    except EnvError as error:
        raise SettingError("env.feature_function", str(error)) from None


def _computed_quantities(computed: calls.Info) -> list[Quantity]:
    quantities = list(find_quantities(computed, in_info=False))
    numeric = {quantity.path[0] for quantity in quantities}
    for name, value in computed.items():
        if not isinstance(name, str) or not name.isprintable() or not name[:1].isidentifier():
            raise EnvError(
                f"it returned the key {name!r}; expected a name that starts with a letter"
            )
        if name not in numeric:
            raise EnvError(f"it returned {value!r:.60} as {name!r}; expected a number or an array")
    if not quantities:
        raise EnvError("it returned no features")
    return quantities


def _actions(layout: ActionLayout, seed: int) -> list[Any]:
    rng, shape = np.random.default_rng(seed), (_STEPS, layout.width)
    rows = rng.integers(layout.choices, size=shape) if layout.choices else rng.normal(size=shape)
    return layout.decode(rows)


def _play(env: Env, layout: ActionLayout, recorder: Recorder, seed: int) -> list[object]:
    row = np.zeros(recorder.width, np.float32)
    recorder.reset(env, seed, row)
    history: list[object] = [row.tobytes()]
    for action in _actions(layout, seed):
        reward, ending = recorder.step(env, action, row)
        history += [row.tobytes(), repr(reward), ending]
        if ending:
            break
    return history


@contextlib.contextmanager
def _trial(stock: Stock, entry: Entry, parameters: Sequence[float]) -> Iterator[Env]:
    try:
        env = stock.make(entry.kwargs(parameters))
    except EnvError as error:
        raise SettingError(_key_to_blame(entry, str(error)), str(error)) from None
    try:
        yield env
    except EnvError as error:
        raise SettingError(_key_to_blame(entry, ""), str(error)) from None
    finally:
        stock.close(env)


def _key_to_blame(entry: Entry, message: str) -> str:
    """The section with the argument that Python refused, or else the most specific one."""
    sections: dict[str, dict[str, Any]] = {
        f"{entry.key}.kwargs": entry.own_kwargs,
        f"{entry.key}.ranges": entry.ranges,
        "env.kwargs": entry.shared_kwargs,
    }
    refused = re.findall(r"unexpected keyword argument '(.*?)'", message)
    guilty = [key for key, given in sections.items() if any(name in given for name in refused)]
    suspects = [key for key, given in sections.items() if given]
    return (guilty or suspects or ["env.id"])[0]
