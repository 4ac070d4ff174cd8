"""Reads the entropy features, and how a policy is scored on them."""

from roam_rl.proto import spec_pb2
from roam_rl.serve.features import FeatureTable, to_reference
from roam_rl.serve.settings import Section, to_number

_ESTIMATORS = {
    "knn": spec_pb2.ESTIMATOR_UNSPECIFIED,
    "counts": spec_pb2.ESTIMATOR_COUNTS,
    "encoder": spec_pb2.ESTIMATOR_ENCODER,
}
_SMALLEST_ENCODED_SIDE = 7


def read_entropy_columns(env: Section, table: FeatureTable) -> list[int]:
    default: list[int | str] = [*table.default_names]
    references = env.read_list("features", default, "a list of names or indices", to_reference)
    if not references:
        env.reject("features", "expected at least one feature")
    columns: dict[int, None] = {}
    for index, reference in enumerate(references):
        for column in table.columns(reference, f"{env.key}.features[{index}]"):
            if column in columns:
                name = table.features[column].name
                env.reject(f"features[{index}]", f"{name!r} is listed twice; expected it once")
            columns[column] = None
    return list(columns)


def read_evaluation(
    env: Section, table: FeatureTable, columns: list[int], observation_shape: tuple[int, ...]
) -> spec_pb2.Evaluation:
    scales = env.read_list("feature_scales", [], "a list of numbers above 0", _to_scale)
    if scales and len(scales) != len(columns):
        problem = f"expected one for each of the {len(columns)} features, got {len(scales)}"
        env.reject("feature_scales", problem)

    section = env.section("evaluation", ("episodes", "group_size", "horizon", "k", "estimator"))
    episodes = section.count("episodes", 100)
    group_size = section.count("group_size", 5)
    horizon = section.count("horizon", 400)
    k = section.count("k", 30)
    estimator = section.choice("estimator", ("auto", *_ESTIMATORS))
    if estimator == "auto":
        estimator = "counts" if all(table.features[i].discrete for i in columns) else "knn"
    if estimator != "counts" and k >= group_size * horizon:
        section.reject("k", f"expected fewer than a group's {group_size * horizon} steps, got {k}")
    if estimator == "encoder" and not _is_image(len(columns), observation_shape):
        section.reject(
            "estimator",
            "the encoder needs an image observation of at least 7 by 7, and a feature for each of "
            f"its entries; got the shape {observation_shape} and {len(columns)} features",
        )
    return spec_pb2.Evaluation(
        episodes=episodes,
        group_size=group_size,
        horizon=horizon,
        k=k,
        features=[column - table.first_sent for column in columns],
        feature_scales=scales,
        estimator=_ESTIMATORS[estimator],
    )


def _to_scale(value: object) -> float | None:
    number = to_number(value)
    return number if number is not None and number > 0 else None


def _is_image(features: int, shape: tuple[int, ...]) -> bool:
    if len(shape) != 3:
        return False
    height, width, channels = shape
    return min(height, width) >= _SMALLEST_ENCODED_SIDE and features == height * width * channels
