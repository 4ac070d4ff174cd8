"""A count bonus: roam train examples/rewards/count-bonus.yaml."""

from collections import Counter

import numpy as np


class CountBonus:
    def __init__(self):
        self.visits = Counter()  # Attributes are checkpointed.

    def __call__(self, steps):
        return [(1 + self.visits[cell]) ** -0.5 for cell in self.cells(steps)]

    def learn(self, steps):
        self.visits.update(self.cells(steps))
        return {"cells": len(self.visits)}

    def cells(self, steps):
        return map(tuple, np.floor(2 * steps.features).tolist())
