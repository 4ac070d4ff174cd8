# The thesis's MEPOL, with settings of one's own:  roam train examples/gymnasium/pendulum.yaml
epochs: 20
env:
  type: gymnasium
  id: Pendulum-v1
  kwargs: {g: 1.6} # On the Moon. On Earth, falling from a random start explores well enough.
  feature_scales: [1, 1, 0.125] # The cosine and sine reach 1, and the speed 8.
  evaluation: {episodes: 200, group_size: 50, horizon: 50, k: 10}
algorithm:
  name: mepol
  k: 10
  learning_rate: 1e-3
  kl_threshold: 0.2
rollout:
  trajectories: 50
  horizon: 50
policy:
  hidden: [32, 32]
  prefit: {steps: 0}
