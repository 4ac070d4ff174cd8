"""Rewards as users write them, and get wrong."""

import os
import threading

import numpy as np


def southward(steps):
    return -steps.feature("y")


def checked(steps):
    same = np.array_equal(steps.next_observations, steps.features)
    follows = (steps.observations[1:] == steps.next_observations[:-1]).all(axis=1)
    assert same
    assert (follows | steps.first[1:]).all()
    assert np.abs(steps.actions).max() <= np.float32(0.95)
    assert steps.cmp_names[steps.cmp[0]] == "a"
    return steps.rng.uniform(size=len(steps))


def misspelt(steps):
    return steps.feature("yy")


def scalar(steps):
    return 1.0


def forgetful(steps):
    pass


def infinite(steps):
    return np.full(len(steps), np.inf)


def fatal(steps):
    os._exit(3)


class Locked:
    def __init__(self):
        self.lock = threading.Lock()

    def __call__(self, steps):
        return steps.feature("x")


class Holding(Locked):
    def __init__(self):
        self.function = os.getcwd
