# MountainCar in seconds, by alpha-PPO and a policy with memory
name: mountain-car-fast
epochs: 100
env:
  type: mountain-car
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 4
  feature_scales: [1, 12] # Position and velocity then span about the same length.
  learning_rate: 2.0e-3
  schedule_epochs: 100
  critic: {passes: 1}
rollout:
  trajectories: 100
  horizon: 400
  group_size: 1
  shard_size: 50
logging:
  heatmap_every: 0
