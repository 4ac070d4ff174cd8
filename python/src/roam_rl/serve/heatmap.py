"""Reads `env.heatmap`."""

from roam_rl.proto import spec_pb2
from roam_rl.serve.features import Feature, FeatureTable, to_reference
from roam_rl.serve.settings import Section, show

_AXES = ("horizontal", "vertical")
_MAX_BINS = 1000
# Environments often write the largest value of a type where they mean no bound.
_LARGEST_REAL_BOUND = 1e9


def read_heatmap(env: Section, table: FeatureTable, entropy: list[int]) -> spec_pb2.Heatmap | None:
    """Its features are columns of the table. `entropy` holds those of the entropy features."""
    given = env.given.get("heatmap")
    defaults = [table.features[column] for column in entropy[:2]]
    drawable = len(defaults) == 2 and all(_default_range(each) for each in defaults)
    if given == "none" or (given is None and not drawable):
        env.resolved["heatmap"] = "none"
        return None
    if not isinstance(given, dict | None):
        env.reject("heatmap", f"expected a section or none, got {show(given)}")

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

    low, high = axis.interval("range", _default_range(feature))
    if low == high:
        axis.reject("range", f"expected [low, high] with low below high, got {low:g}")
    a_bin_a_value = min(max(round(high - low), 1), _MAX_BINS)
    bins = axis.count("bins", a_bin_a_value if feature.discrete else 20, most=_MAX_BINS)
    return spec_pb2.Heatmap.Axis(
        feature=columns[0], range=spec_pb2.Interval(low=low, high=high), bins=bins
    )


def _default_range(feature: Feature) -> list[float] | None:
    if not -_LARGEST_REAL_BOUND < feature.low < feature.high < _LARGEST_REAL_BOUND:
        return None
    margin = 0.5 if feature.discrete else 0
    return [feature.low - margin, feature.high + margin]
