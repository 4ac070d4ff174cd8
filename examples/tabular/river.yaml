# A river of four states: action 0 drifts downstream, and action 1 swims against the current.
# For the exact optimum: roam tabular trial examples/tabular/river.json --length 20
extends: explore-slip
name: river
env:
  mdp: river.json
  evaluation: {horizon: 19}
rollout: {horizon: 19, trajectories: 500}
