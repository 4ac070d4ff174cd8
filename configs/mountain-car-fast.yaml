# MountainCar in seconds, by alpha-PPO and a policy with memory
name: mountain-car-fast
epochs: 100
choose_defaults: false
env:
  type: mountain-car
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 12
  feature_scales: [1, 12] # Position and velocity then span about the same length.
  discount: 0.99
  gae_lambda: 0.95
  learning_rate: 2.0e-3
  schedule_epochs: 100
  passes: 2
rollout:
  trajectories: 100
  horizon: 400
  group_size: 1
  shard_size: 50
policy:
  traces: {decays: [0.9, 0.98, 0.995]}
logging:
  heatmap_every: 0
