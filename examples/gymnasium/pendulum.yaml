# Learn to swing through every angle and speed:  roam train examples/gymnasium/pendulum.yaml
epochs: 20
env:
  type: gymnasium
  id: Pendulum-v1
  feature_scales: [1, 1, 0.125] # The cosine and sine reach 1, and the speed 8.
  evaluation: {episodes: 20, group_size: 10, horizon: 200, k: 10}
algorithm:
  name: mepol
  k: 10
  learning_rate: 1e-3
  kl_threshold: 1
rollout:
  trajectories: 20
  horizon: 200
policy:
  hidden: [32, 32]
