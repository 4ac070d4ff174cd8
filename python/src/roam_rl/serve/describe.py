"""From the config's `env` section to a Domain."""

import json
import logging
import math
from typing import NoReturn

from roam_rl.arrays import MAX_WIDTH
from roam_rl.proto import spec_pb2
from roam_rl.serve import probe
from roam_rl.serve.cmp_class import read_cmp_class
from roam_rl.serve.domain import Domain, Lifetime
from roam_rl.serve.errors import RequestError, SettingError
from roam_rl.serve.evaluation import read_entropy_columns, read_evaluation
from roam_rl.serve.features import FeatureTable
from roam_rl.serve.heatmap import read_heatmap
from roam_rl.serve.limits import MAX_NESTING, MAX_SETTINGS_BYTES
from roam_rl.serve.recorder import Recorder
from roam_rl.serve.settings import Section
from roam_rl.serve.source import Source
from roam_rl.serve.stock import Stock
from roam_rl.spaces import ActionLayout, ObservationLayout

log = logging.getLogger(__name__)

_KEYS = (
    *("type", "id", "feature_function", "kwargs", "cmps", "reuse"),
    *("features", "feature_scales", "heatmap", "evaluation"),
)
_LIFETIMES = {"auto": Lifetime.STREAM, "always": Lifetime.SERVER, "never": Lifetime.EPISODE}
_UNREPEATABLE = (
    "%s played one seed in two ways, so each episode gets a new environment object. If it draws "
    "from anything but self.np_random, runs still will not repeat; roam check-env tells"
)
_BADLY_SCALED = (
    "the action space is %s, but a fresh policy acts within about 1 of 0. Serve a factory that "
    "wraps the environment in RescaleAction, or set policy.log_std and policy.prefit.target"
)


def describe(stock: Stock, settings_json: str) -> Domain:
    """Raises SettingError, also for a fault in the user's code."""
    source = stock.source
    env = _parse(settings_json)
    _read_identity(env, source)
    cmp_class = read_cmp_class(env, source)
    reuse = env.choice("reuse", tuple(_LIFETIMES))

    glimpse = probe.glimpse(stock, cmp_class.entries[0])
    observations = glimpse.spaces.observations
    table = FeatureTable(observations, glimpse.quantities)
    columns = read_entropy_columns(env, table)
    heatmap = read_heatmap(env, table, columns)
    evaluation = read_evaluation(env, table, columns, observations.shape)
    if heatmap is not None:
        heatmap.horizontal.feature -= table.first_sent
        heatmap.vertical.feature -= table.first_sent
    names = [feature.name for feature in table.features]
    if len(names) - table.first_sent > MAX_WIDTH:
        env.reject("features", f"expected at most {MAX_WIDTH}, the observation's included")

    recorder = Recorder(observations, table.quantities, source.feature_function, glimpse.blank_info)
    forgets = [probe.check_entry(stock, e, glimpse.spaces, recorder) for e in cmp_class.entries]
    if reuse == "auto" and not all(forgets):
        log.warning(_UNREPEATABLE, source.id)
        reuse = "never"
    if _is_far_from_unit(glimpse.spaces.actions):
        log.warning(_BADLY_SCALED, glimpse.spaces.actions.space)
    for name in observations.skipped:
        log.warning("%s is text, which the policy will not see", name)

    spec = spec_pb2.EnvSpec(
        settings_json=json.dumps(env.resolved, separators=(",", ":")),
        observation=_space(observations, observations.shape),
        action=_space(glimpse.spaces.actions, (glimpse.spaces.actions.width,)),
        features=names[table.first_sent :],
        cmps=cmp_class.cmps,
        heatmap=heatmap,
        evaluation=evaluation,
        tasks=["reward"],
        can_render=glimpse.can_render,
    )
    return Domain(spec, cmp_class.entry_of_cmp, glimpse.spaces, recorder, names, _LIFETIMES[reuse])


def _parse(settings_json: str) -> Section:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not a number")

    if len(settings_json.encode()) > MAX_SETTINGS_BYTES:
        raise RequestError(f"expected settings of at most {MAX_SETTINGS_BYTES >> 20} MiB")
    try:
        given = json.loads(settings_json, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise SettingError("env", f"not valid JSON: {error}") from None
    if _is_deeper(given, MAX_NESTING):
        raise SettingError("env", f"nested more than {MAX_NESTING} deep")
    # Settings meant for another kind of server should hear that first, not about their keys.
    Section(given, "env").choice("type", ("gymnasium",))
    return Section(given, "env", _KEYS)


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(part, levels - 1) for part in parts)


def _read_identity(env: Section, source: Source) -> None:
    env.resolved["type"] = "gymnasium"
    for key, served in (("id", source.id), ("feature_function", source.feature_function_name)):
        if (served or key in env.given) and (wanted := env.text(key, served)) != served:
            actual = repr(served) if served else "no --feature-function"
            env.reject(key, f"this server was started with {actual}, not {wanted!r}")


def _is_far_from_unit(actions: ActionLayout) -> bool:
    if actions.choices:
        return False
    width = actions.high.astype(float) - actions.low
    one_sided = (actions.low >= 0) | (actions.high <= 0)
    return bool((one_sided | ((width > 20) & (width < math.inf))).any())


def _space(layout: ObservationLayout | ActionLayout, shape: tuple[int, ...]) -> spec_pb2.Space:
    if layout.choices:
        return spec_pb2.Space(choices=layout.choices)
    return spec_pb2.Space(shape=shape, low=layout.low.tolist(), high=layout.high.tolist())
