"""The shape of a policy, as its file's metadata gives it."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from roam_rl.policy.errors import PolicyFileError

_KEYS = ("observation_width", "hidden", "activation", "distribution", "outputs", "memory")
_OPTIONAL_KEYS = ("observation_choices", "convolution")
_STAGE_KEYS = ("filters", "kernels", "strides", "pools")


class Stage(NamedTuple):
    """An unpadded convolution, a ReLU, and a max-pool whose stride is its size."""

    filters: int
    kernel: int
    stride: int
    pool: int


@dataclass(frozen=True)
class Architecture:
    observation_width: int
    hidden: tuple[int, ...]
    activation: str  # Between the linear layers: relu or tanh.
    distribution: str  # gaussian or categorical.
    outputs: int  # Action axes, or choices.
    observation_choices: int = 0  # If positive, the observation is an index, encoded one-hot.
    image: tuple[int, ...] = ()  # (height, width, channels), if there are stages.
    stages: tuple[Stage, ...] = ()

    @classmethod
    def from_json(cls, text: str) -> "Architecture":
        try:
            given = _section(json.loads(text), "architecture", _KEYS + _OPTIONAL_KEYS)
        except (json.JSONDecodeError, RecursionError) as error:
            raise PolicyFileError(f"the architecture is not valid JSON: {error}") from None
        _choice(given, "memory", ("none",))
        width = _count(given, "observation_width")
        choices = _count(given, "observation_choices") if "observation_choices" in given else 0
        image, stages = _convolution(given["convolution"]) if "convolution" in given else ((), ())
        if (choices and (width != 1 or image)) or (image and math.prod(image) != width):
            raise PolicyFileError(f"observation_width is {width}, which does not fit the input")
        return cls(
            observation_width=width,
            hidden=_counts(given, "hidden"),
            activation=_choice(given, "activation", ("relu", "tanh")),
            distribution=_choice(given, "distribution", ("gaussian", "categorical")),
            outputs=_count(given, "outputs"),
            observation_choices=choices,
            image=image,
            stages=stages,
        )

    @property
    def gaussian(self) -> bool:
        return self.distribution == "gaussian"

    def tensor_shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {}
        inputs = self.observation_choices or self.observation_width
        if self.image:
            *sides, channels = self.image
            for i, (filters, kernel, stride, pool) in enumerate(self.stages):
                shapes[f"convolutions.{i}.weight"] = (filters, channels, kernel, kernel)
                shapes[f"convolutions.{i}.bias"] = (filters,)
                sides = [((side - kernel) // stride + 1) // pool for side in sides]
                channels = filters
                if min(sides) < 1:
                    raise PolicyFileError(f"convolution {i} leaves nothing of the image")
            inputs = math.prod(sides) * channels
        for i, units in enumerate((*self.hidden, self.outputs)):
            shapes[f"layers.{i}.weight"] = (units, inputs)
            shapes[f"layers.{i}.bias"] = (units,)
            inputs = units
        if self.gaussian:
            shapes["log_std"] = (self.outputs,)
        return shapes


def _convolution(value: object) -> tuple[tuple[int, ...], tuple[Stage, ...]]:
    given = _section(value, "convolution", ("image", *_STAGE_KEYS))
    image, lists = _counts(given, "image"), [_counts(given, key) for key in _STAGE_KEYS]
    if len(image) != 3 or len({len(each) for each in lists}) != 1:
        raise PolicyFileError("expected a convolution with 3 image sides and lists of one length")
    return image, tuple(map(Stage, *lists))


def _section(value: object, name: str, keys: Collection[str]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise PolicyFileError(f"the {name} is {value!r:.60}; expected an object")
    for key in value:
        if key not in keys:
            raise PolicyFileError(f"unknown key {key!r} in the {name}; is roam_rl older than roam?")
    return value


def _is_count(value: object) -> bool:
    return type(value) is int and value > 0


def _count(section: dict[str, Any], key: str) -> int:
    if not _is_count(section.get(key)):
        raise _bad(section, key, "a positive whole number")
    return int(section[key])


def _counts(section: dict[str, Any], key: str) -> tuple[int, ...]:
    if not isinstance(section.get(key), list) or not all(map(_is_count, section[key])):
        raise _bad(section, key, "a list of positive whole numbers")
    return tuple(section[key])


def _choice(section: dict[str, Any], key: str, options: tuple[str, ...]) -> str:
    if section.get(key) not in options:
        raise _bad(section, key, " or ".join(options))
    return str(section[key])


def _bad(section: dict[str, Any], key: str, expected: str) -> PolicyFileError:
    found = f"{section[key]!r:.60}" if key in section else "missing"
    return PolicyFileError(f"the architecture's {key} is {found}; expected {expected}")
