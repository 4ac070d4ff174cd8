"""Reads `env.heatmap`."""

from roam_rl.proto import spec_pb2
from roam_rl.serve.evaluation import EvaluationReader
from roam_rl.serve.features import Feature, FeatureTable, to_reference
from roam_rl.serve.settings import Section, show

_AXES = ("horizontal", "vertical")
_MAX_BINS = 1000
# Environments often write the largest value of a type where they mean no bound.
_LARGEST_REAL_BOUND = 1e9


def read_heatmap(
    env: Section, table: FeatureTable, entropy: EvaluationReader
) -> spec_pb2.Heatmap | None:
    """Its features are columns of the table. There is none yet if `entropy.open` says so."""
    given = env.given.get("heatmap")
    shown = table.columns("env.light", env.key) if entropy.encodes else entropy.columns[:2]
    defaults = [table.features[column] for column in shown]
    bounded = len(defaults) == 2 and all(_default_range(each) for each in defaults)
    if given is None and not entropy.encodes and (entropy.open.features or not bounded):
        given = "auto"
    if given in ("none", "auto"):
        env.resolved["heatmap"] = given
        entropy.open.heatmap = given == "auto"
        return None
    if not isinstance(given, dict | None):
        env.reject("heatmap", f"expected a section, auto or none, got {show(given)}")

    section = env.section("heatmap", _AXES)
    names = [*(each.name for each in defaults), None]
    horizontal, vertical = (
        _read_axis(section.section(axis, ("feature", "range", "bins")), table, name)
        for axis, name in zip(_AXES, names, strict=False)
    )
    return spec_pb2.Heatmap(horizontal=horizontal, vertical=vertical)


def _read_axis(
    axis: Section, table: FeatureTable, default: int | str | None
) -> spec_pb2.Heatmap.Axis:
    reference = axis.read("feature", default, "a feature's name or index", to_reference)
    columns = table.columns(reference, f"{axis.key}.feature")
    feature = table.features[columns[0]]
    if len(columns) > 1:
        problem = f"{reference!r} has {len(columns)} entries; expected one, like {feature.name!r}"
        axis.reject("feature", problem)

    usual = _default_range(feature)
    if axis.given.get("range", usual or "auto") == "auto":
        axis.resolved["range"] = "auto"
        low = high = 0.0
    else:
        low, high = axis.interval("range", usual)
        if low == high:
            axis.reject("range", f"expected [low, high] with low below high, got {low:g}")
    a_bin_a_value = min(max(round(high - low), 1), _MAX_BINS)
    usual_bins = a_bin_a_value if feature.discrete and low < high else 20
    bins = axis.count("bins", usual_bins, most=_MAX_BINS)
    return spec_pb2.Heatmap.Axis(
        feature=columns[0], range=spec_pb2.Interval(low=low, high=high), bins=bins
    )


def _default_range(feature: Feature) -> list[float] | None:
    if not -_LARGEST_REAL_BOUND < feature.low < feature.high < _LARGEST_REAL_BOUND:
        return None
    margin = 0.5 if feature.discrete else 0
    return [feature.low - margin, feature.high + margin]
