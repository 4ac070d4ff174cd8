"""The rewards of dm_control's walker as functions of its observations, which can label data."""

import functools

import numpy as np

from roam_rl.arrays import Array
from roam_rl.benchmarks.control_suite import load
from roam_rl.reward.steps import Steps

# An observation is the cosine and sine of each body's pitch, the torso's height, and the joints'
# speeds: up, forwards, the torso's pitch, and then one for each further body.
_HEIGHT, _FORWARDS, _PITCHES = 14, 16, slice(17, None)
_STANDING_HEIGHT = 1.2


def stand(steps: Steps) -> Array:
    seen = steps.next_observations
    shortfall = np.maximum(_STANDING_HEIGHT - seen[:, _HEIGHT], 0) / (_STANDING_HEIGHT / 2)
    return np.asarray((3 * 0.1 ** (shortfall**2) + (1 + seen[:, 0]) / 2) / 4)


def walk(steps: Steps) -> Array:
    return _moving(steps, 1)


def run(steps: Steps) -> Array:
    return _moving(steps, 8)


def _moving(steps: Steps, wanted: float) -> Array:
    share = np.clip(_speed(steps.next_observations) / wanted, 0, 1)
    return np.asarray(stand(steps) * (1 + 5 * share) / 6)


def _speed(seen: Array) -> Array:
    """Of the centre of mass, forwards."""
    chains, moments = _skeleton()
    turning = seen[:, _PITCHES] @ chains.T
    cosines, sines = seen[:, :_HEIGHT:2], seen[:, 1:_HEIGHT:2]
    swing = turning * (cosines * moments[:, 2] - sines * moments[:, 0])
    return np.asarray(seen[:, _FORWARDS] + swing.sum(axis=1))


@functools.cache
def _skeleton() -> tuple[Array, Array]:
    """For each body: how each hinge turns it, and the mass that it swings times its arm."""
    model = load("walker", "stand").physics.model
    hinges = model.body_jntadr[1:] + model.body_jntnum[1:] - 1
    chains = np.diag(model.jnt_axis[hinges, 1])
    moments = model.body_mass[1:, None] * (model.body_ipos[1:] - model.jnt_pos[hinges])
    for body in range(1, len(hinges)):
        parent = model.body_parentid[body + 1] - 1
        chains[body] += chains[parent]
        arm = model.body_pos[body + 1] + model.jnt_pos[hinges[body]] - model.jnt_pos[hinges[parent]]
        moments[parent] += model.body_subtreemass[body + 1] * arm
    return chains, moments / model.body_mass.sum()
