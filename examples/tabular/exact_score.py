"""Scores policies that `roam train` made on Explore-slip exactly, by summing over every trial.

python examples/tabular/exact_score.py runs/explore-slip-0 ...
"""

import itertools
import sys

import numpy as np

import roam_rl

STATES, START, LENGTH, SLIP = 3, 1, 6, 0.1


def single_trial_entropy(run: str) -> float:
    """The mean entropy of one trial's state frequencies, with actions sampled as in training."""
    episodes = roam_rl.load_policy(run).start()
    # A row for each sequence of moves: 0 is left and 1 is right, like the actions.
    moves = np.array(list(itertools.product((0, 1), repeat=LENGTH - 1)))
    states = np.full(len(moves), START)
    visits = np.eye(STATES)[states]
    chances = np.ones(len(moves))
    for move in moves.T:
        intended = np.exp(episodes.observe(states).log_prob(move))
        chances *= (1 - SLIP) * intended + SLIP * (1 - intended)
        states = np.clip(states + 2 * move - 1, 0, STATES - 1)
        visits += np.eye(STATES)[states]
    shares = visits / LENGTH
    return float(chances @ -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1))


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        print(f"{single_trial_entropy(folder):.6f}  {folder}")
