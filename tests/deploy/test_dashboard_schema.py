"""The dashboards, held to the models that Grafana generates from its own schema.

Those models take anything, and drop what they do not know. So this walks their annotations.
"""

import copy
import enum
import importlib
import inspect
import re
import types
import typing

import pytest
from grafana_foundation_sdk.models import dashboard, prometheus
from monitoring_files import DASHBOARDS


def fields(model):
    """Each key's type, by its name in JSON."""
    hints = typing.get_type_hints(model)
    source = inspect.getsource(model.to_json)
    named = re.findall(r'"(\w+)"(?::|\] =) self\.(\w+)', source)
    return {key: hints[attribute] for key, attribute in named}


def faults(value, kind, path, panel=None):
    """`panel` is the module of the enclosing panel's type, which says what its options are."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is object:
        return []
    if origin in (typing.Union, types.UnionType):
        return min((faults(value, each, path, panel) for each in arguments), key=badness(path))
    if origin is list and isinstance(value, list):
        return [
            fault
            for i, each in enumerate(value)
            for fault in faults(each, arguments[0], f"{path}.{i}", panel)
        ]
    if origin is dict and isinstance(value, dict):
        return [
            fault
            for key, each in value.items()
            for fault in faults(each, arguments[1], f"{path}.{key}", panel)
        ]
    if hasattr(kind, "to_json") and isinstance(value, dict):
        return model_faults(value, kind, path, panel)
    return [] if is_scalar_of(value, kind) else [f"{path}: {value!r} is no {kind}"]


def badness(path):
    """Of the readings of a union, one that fits at the top says the most."""
    return lambda found: (any(each.startswith(f"{path}:") for each in found), len(found))


def is_scalar_of(value, kind):
    if typing.get_origin(kind) is typing.Literal:
        return value in typing.get_args(kind)
    if isinstance(kind, enum.EnumType):
        return value in [each.value for each in kind]
    return type(value) is kind or (kind is float and type(value) is int)


def model_faults(value, model, path, panel):
    if model is dashboard.Panel and value["type"] != "row":
        panel = importlib.import_module(f"grafana_foundation_sdk.models.{value['type']}")
        known = fields(model) | {"options": panel.Options, "targets": list[prometheus.Dataquery]}
    elif model is dashboard.FieldConfig:
        known = fields(model) | {"custom": getattr(panel, "FieldConfig", None)}
    else:
        known = fields(model)
    found = [f"{path}.{key} is unknown" for key in value if key not in known]
    for key in value.keys() & known.keys():
        found += faults(value[key], known[key], f"{path}.{key}", panel)
    return found


@pytest.mark.parametrize("name", DASHBOARDS)
def test_a_dashboard_follows_the_schema(name):
    assert faults(DASHBOARDS[name], dashboard.Dashboard, name) == []


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (["options", "graphMode"], "bars"),
        (["options", "graphmode"], "none"),
        (["fieldConfig", "defaults", "decimals"], "0"),
        (["fieldConfig", "defaults", "color", "mode"], "plain"),
        (["targets", 0, "query"], "up"),
    ],
)
def test_a_mistake_is_found(keys, value):
    changed = copy.deepcopy(DASHBOARDS["learning"])
    part = changed["panels"][0]
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    (fault,) = faults(changed, dashboard.Dashboard, "learning")
    assert fault.startswith(".".join(["learning.panels.0", *map(str, keys)]))
