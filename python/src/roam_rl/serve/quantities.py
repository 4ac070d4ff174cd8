"""The numbers and arrays that `info`, the feature function and the simulator offer as features."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from roam_rl.serve.places import Place
from roam_rl.spaces.values import as_numbers


@dataclass(frozen=True)
class Quantity:
    name: str
    in_info: bool  # Otherwise the feature function returns it.
    path: tuple[Any, ...]  # Keys into nested mappings.
    shape: tuple[int, ...]
    discrete: bool
    place: Place | None = None  # If it comes from neither of those.

    def find(self, values: Any) -> object:
        """None if it is missing."""
        for key in self.path:
            if not isinstance(values, Mapping):
                return None
            values = values.get(key)
        return values


def find_quantities(
    values: Mapping[Any, Any], in_info: bool, path: tuple[Any, ...] = ()
) -> Iterator[Quantity]:
    """Passes over whatever is not numeric."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from find_quantities(value, in_info, (*path, key))
        elif (array := as_numbers(value)) is not None and array.size:
            name = ("info." if in_info else "") + ".".join(map(str, (*path, key)))
            yield Quantity(name, in_info, (*path, key), array.shape, array.dtype.kind != "f")


def zeroed(value: object) -> object:
    """A stand-in of the same structure."""
    if isinstance(value, Mapping):
        return {key: zeroed(each) for key, each in value.items()}
    array = as_numbers(value)
    return None if array is None else np.zeros_like(array)[()]
