# Learn to cover a pond, however strong its current:  roam train examples/gymnasium/raft.yaml
steps: 300000
env:
  type: gymnasium
  id: raft:make # The function `make` in raft.py, beside this file.
  kwargs: {drag: 2}
  features: [position]
  cmps:
    - name: pond
      ranges: {current: [0, 0.3]} # Drawn afresh for every group of trajectories.
    - name: flood
      weight: 0 # Evaluated, but never trained on.
      kwargs: {current: 0.4}
rollout:
  horizon: 100 # The raft has no time limit of its own.
