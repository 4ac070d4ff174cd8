"""A count bonus: roam train examples/rewards/count-bonus.yaml."""

from collections import Counter

import numpy as np

from roam_rl import Steps


class CountBonus:
    def __init__(self) -> None:
        self.visits = Counter[tuple[float, ...]]()  # Attributes are checkpointed.

    def __call__(self, steps: Steps) -> list[float]:
        return [(1 + self.visits[cell]) ** -0.5 for cell in self.cells(steps)]

    def learn(self, steps: Steps) -> dict[str, int]:
        self.visits.update(self.cells(steps))
        return {"cells": len(self.visits)}

    def cells(self, steps: Steps) -> list[tuple[float, ...]]:
        return [tuple(row) for row in np.floor(2 * steps.features).tolist()]
