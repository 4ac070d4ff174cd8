# Learn to cover a pond, however strong its current:  roam train examples/gymnasium/raft.yaml
epochs: 30
env:
  type: gymnasium
  id: raft:make # The function `make` in raft.py, beside this file.
  kwargs: {drag: 2}
  features: [position]
  evaluation: {episodes: 20, horizon: 100, k: 10}
  cmps:
    - name: pond
      ranges: {current: [0, 0.3]} # Drawn afresh for every group of trajectories.
    - name: flood
      weight: 0 # Evaluated, but never trained on.
      kwargs: {current: 0.4}
algorithm:
  alpha: 0.35
  k: 10
  learning_rate: 3e-4
  kl_threshold: 1
rollout:
  trajectories: 100
  horizon: 100
policy:
  hidden: [32, 32]
