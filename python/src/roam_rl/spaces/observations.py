"""How an observation becomes a row of numbers."""

from typing import Any

import numpy as np
from gymnasium import spaces

from roam_rl.arrays import MAX_WIDTH, Array
from roam_rl.spaces.leaves import split
from roam_rl.spaces.values import SpaceError


class ObservationLayout:
    """An observation has two flat forms.

    Its *entries* hold a discrete value as one index, and serve as features. Its *encoding* is what
    a policy sees: that of `gymnasium.spaces.flatten`, except that a space which is one Discrete
    stays an index, and that text is left out.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.leaves, self.skipped = split(space)
        self.choices = int(space.n) if isinstance(space, spaces.Discrete) else 0

        self._spans = []
        self.entries = 0
        for leaf in self.leaves:
            self._spans.append((leaf, slice(self.entries, self.entries + leaf.size)))
            self.entries += leaf.size

        # Per entry: its choices if it is encoded one-hot, else 0.
        counts = np.zeros(self.entries, np.int64)
        for leaf, span in self._spans:
            if leaf.choices is not None and not self.choices:
                counts[span] = leaf.choices
        widths = np.maximum(counts, 1)
        self.width = int(widths.sum())
        if max(self.width, self.choices) > MAX_WIDTH:
            raise SpaceError(f"the observation space {space} has more than {MAX_WIDTH} choices")
        self._one_hot = counts > 0
        self._all_plain = not self._one_hot.any()
        self._columns = np.cumsum(widths) - widths

        is_image = (
            isinstance(space, spaces.Box) and self.leaves[0].is_image and len(space.shape) <= 4
        )
        self.shape = self.leaves[0].shape if is_image else (self.width,)
        low, high = map(np.concatenate, zip(*(leaf.bounds for leaf in self.leaves), strict=True))
        self.low = np.repeat(low, widths)
        self.high = np.repeat(np.where(self._one_hot, np.float32(1), high), widths)

    def write(self, observation: object, row: Array) -> None:
        """Puts an observation's entries at the start of `row`, or raises SpaceError."""
        for leaf, span in self._spans:
            row[span] = leaf.read(observation)

    def spread(self, entries: Array) -> Array:
        """From a number for each entry to one for each number of the encoding."""
        return np.repeat(entries, np.diff(self._columns, append=self.width))

    def columns_of(self, key: str) -> list[int]:
        """Where the encoding holds all that lies under this key of a Dict."""
        under = [np.full(leaf.size, key in leaf.path) for leaf in self.leaves]
        return np.flatnonzero(self.spread(np.concatenate(under))).tolist()

    def encode(self, entries: Array) -> Array:
        """From [n, entries] to [n, width]. The result may be the argument itself."""
        if self._all_plain:
            return entries
        encoded = np.zeros((len(entries), self.width), entries.dtype)
        encoded[:, self._columns[~self._one_hot]] = entries[:, ~self._one_hot]
        hot = self._columns[self._one_hot] + entries[:, self._one_hot].astype(np.int64)
        np.put_along_axis(encoded, hot, 1, axis=1)
        return encoded
