"""Which numbers are features, and what the settings may call them."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from roam_rl.serve.errors import SettingError, suggestion
from roam_rl.serve.quantities import Quantity
from roam_rl.serve.settings import to_number, to_text
from roam_rl.spaces import ObservationLayout
from roam_rl.spaces.values import entry_names

# An image larger than this is not sent twice, unless the settings name some of it.
_LARGEST_UNASKED_IMAGE = 4096
# Keys of `info` like x_position, pos, ee_pos or xy, unless they say where something ought to be.
_POSITION = re.compile(r"(\w+_)?(pos|position|xy|xyz|location)(_[xyz])?|[xyz]", re.IGNORECASE)
_WISH = re.compile("goal|target|desired", re.IGNORECASE)


class Feature(NamedTuple):
    name: str
    discrete: bool
    low: float = -math.inf
    high: float = math.inf


def to_reference(value: object) -> int | str | None:
    """A feature is given by index or by name."""
    number = to_number(value)
    if number is None:
        return to_text(value)
    return int(number) if number.is_integer() else None


class FeatureTable:
    """The observation's entries, then the quantities in the order that settings first name them.

    A *column* is a place in this table.
    """

    def __init__(self, observations: ObservationLayout, offered: Iterable[Quantity]) -> None:
        self._observations = observations
        self._offered = list(offered)
        self._observation_named = False
        self.quantities: list[Quantity] = []
        self.features = [
            Feature(name, leaf.discrete, low, high)
            for leaf in observations.leaves
            for name, low, high in zip(
                entry_names(leaf.name, leaf.shape),
                *(bound.tolist() for bound in leaf.bounds),
                strict=True,
            )
        ]

    @property
    def computed_names(self) -> list[str]:
        """Those that the feature function returns."""
        return [each.name for each in self._offered if not each.in_info and not each.place]

    def offers(self, name: str) -> bool:
        return any(each.name == name for each in self._offered)

    def position_names(self) -> list[str]:
        """Where things are, from the first source that tells. Empty if none does."""
        leaves = self._observations.leaves
        goals = [leaf.name for leaf in leaves if leaf.path[-1:] == ("achieved_goal",)]
        reported = [
            each.name
            for each in self._offered
            if each.in_info
            and _POSITION.fullmatch(str(each.path[-1]))
            and not _WISH.search(each.name)
            and math.prod(each.shape) <= 3
        ]
        simulated = [name for name in ("env.agent_pos", "env.base", "env.end") if self.offers(name)]
        return goals or reported or simulated

    def observation_names(self) -> list[str]:
        """Its parts, but for any images among others, whose pixels would outnumber the rest."""
        leaves = self._observations.leaves
        plain = [leaf.name for leaf in leaves if not leaf.is_image]
        return plain if 0 < len(plain) < len(leaves) else ["obs"]

    @property
    def first_sent(self) -> int:
        """The column of the spec's feature 0. It is settled once all settings are read."""
        entries = self._observations.entries
        is_large_image = len(self._observations.shape) > 1 and entries > _LARGEST_UNASKED_IMAGE
        return entries if is_large_image and not self._observation_named else 0

    def columns(self, reference: int | str, key: str) -> list[int]:
        """The features that an index or a name stands for. A name covers all NAME.* too."""
        if isinstance(reference, int):
            if not 0 <= reference < len(self.features):
                problem = f"expected an index from 0 to {len(self.features) - 1}, got {reference}"
                raise SettingError(key, problem)
            self._observation_named = True  # Leaving it out would change what the index means.
            return [reference]

        for quantity in self._offered:
            related = _covers(reference, quantity.name) or _covers(quantity.name, reference)
            if related and quantity not in self.quantities:
                self._add(quantity, key)
        columns = self._covered(reference) or self._covered(f"obs.{reference}")
        if not columns:
            known = [leaf.name for leaf in self._observations.leaves]
            known += [quantity.name for quantity in self._offered]
            raise SettingError(
                key, f"unknown feature {reference!r}; {suggestion(reference, known)}"
            )
        self._observation_named |= columns[0] < self._observations.entries
        return columns

    def _covered(self, name: str) -> list[int]:
        return [i for i, feature in enumerate(self.features) if _covers(name, feature.name)]

    def _add(self, quantity: Quantity, key: str) -> None:
        if self._covered(quantity.name):
            raise SettingError(key, f"two features are called {quantity.name!r}; rename one")
        self.quantities.append(quantity)
        names = entry_names(quantity.name, quantity.shape)
        self.features += [Feature(name, quantity.discrete) for name in names]


def _covers(whole: str, part: str) -> bool:
    return part == whole or part.startswith(f"{whole}.")
