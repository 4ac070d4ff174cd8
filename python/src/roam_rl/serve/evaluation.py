"""Reads the entropy features, and how a policy is scored on them."""

import math

from roam_rl.proto import spec_pb2
from roam_rl.serve.features import FeatureTable, to_reference
from roam_rl.serve.places import image_axes
from roam_rl.serve.probe import Glimpse
from roam_rl.serve.settings import Section, to_number
from roam_rl.spaces.leaves import SMALLEST_IMAGE_SIDE

_ESTIMATORS = {
    "knn": spec_pb2.ESTIMATOR_UNSPECIFIED,
    "counts": spec_pb2.ESTIMATOR_COUNTS,
    "encoder": spec_pb2.ESTIMATOR_ENCODER,
}
_USUAL_HORIZON = 400


class EvaluationReader:
    """Fills in `columns`, the entropy features, and `open`, what is left for a trial to settle."""

    def __init__(self, env: Section, table: FeatureTable, glimpse: Glimpse, guesses: bool) -> None:
        """Unless it `guesses`, the features default to the observation and the horizon to 400."""
        self._env, self._table, self._glimpse, self._guesses = env, table, glimpse, guesses
        self._shape = glimpse.spaces.observations.shape
        self.open = spec_pb2.OpenChoices()
        self.encodes = False  # Whether the encoder is the default.
        self.columns = self._read_columns()

    def read(self) -> spec_pb2.Evaluation:
        """Once all other features are named."""
        env, columns = self._env, self.columns
        scales = env.read_list("feature_scales", [], "a list of numbers above 0", _to_scale)
        if scales and len(scales) != len(columns):
            problem = f"expected one for each of the {len(columns)} features, got {len(scales)}"
            env.reject("feature_scales", problem)
        section = env.section("evaluation", ("episodes", "group_size", "horizon", "k", "estimator"))
        horizon = self._read_horizon(section)
        episodes = section.count("episodes", min(max(8000 // horizon * 5, 20), 100))
        group_size = section.count("group_size", 5)
        k = section.count("k", min(max(group_size * horizon // 2, 1), 30))
        estimator = self._read_estimator(section)
        if estimator != "counts" and k >= group_size * horizon:
            problem = f"expected fewer than a group's {group_size * horizon} steps, got {k}"
            section.reject("k", problem)
        return spec_pb2.Evaluation(
            episodes=episodes,
            group_size=group_size,
            horizon=horizon,
            k=k,
            features=[column - self._table.first_sent for column in columns],
            feature_scales=scales,
            estimator=_ESTIMATORS[estimator],
        )

    def _read_columns(self) -> list[int]:
        env, table = self._env, self._table
        references = self._read_references()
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

    def _read_references(self) -> list[int | str]:
        env, table = self._env, self._table
        evaluation = env.given.get("evaluation")
        # Scales, like the encoder, count on the features being the observation.
        described = bool(env.given.get("feature_scales")) or (
            isinstance(evaluation, dict) and evaluation.get("estimator") == "encoder"
        )
        guessed = self._guesses and not (table.computed_names or described)
        if env.given.get("features", "auto" if guessed else None) != "auto":
            default: list[int | str] = [*(table.computed_names or ["obs"])]
            return env.read_list("features", default, "a list of names or indices", to_reference)
        env.resolved["features"] = "auto"
        positions = table.position_names()
        self.encodes = not positions and _is_encodable(self._shape)
        self.open.features = not self.encodes
        self.open.scales = not (positions or self.encodes)
        return [*(positions or table.observation_names())]

    def _read_horizon(self, section: Section) -> int:
        if section.given.get("horizon", "auto" if self._guesses else None) != "auto":
            return section.count("horizon", _USUAL_HORIZON)
        # It stays a word, so that a stored config follows a change of `max_episode_steps`.
        section.resolved["horizon"] = "auto"
        self.open.horizon = self._glimpse.time_limit is None
        return self._glimpse.time_limit or _USUAL_HORIZON

    def _read_estimator(self, section: Section) -> str:
        estimator = section.choice("estimator", ("auto", *_ESTIMATORS))
        if estimator == "auto" and self.encodes:
            return "encoder"
        if estimator == "auto":
            discrete = all(self._table.features[i].discrete for i in self.columns)
            # Only a space declares its values whole. Python's max(0, x) is an int until x is not.
            entries = self._glimpse.spaces.observations.entries
            self.open.estimator = discrete and max(self.columns) >= entries
            return "counts" if discrete else "knn"
        count = len(self.columns)
        if estimator == "encoder" and not (
            _is_encodable(self._shape) and count == math.prod(self._shape)
        ):
            section.reject(
                "estimator",
                "the encoder needs an image observation of at least 7 by 7, and a feature for each "
                f"of its entries; got the shape {self._shape} and {count} features",
            )
        return estimator


def _to_scale(value: object) -> float | None:
    number = to_number(value)
    return number if number is not None and number > 0 else None


def _is_encodable(shape: tuple[int, ...]) -> bool:
    return len(shape) > 1 and min(shape[axis] for axis in image_axes(shape)) >= SMALLEST_IMAGE_SIDE
