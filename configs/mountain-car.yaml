# MountainCar with a wall in place of the goal; thesis 8.5.1
name: mountain-car
epochs: 650
choose_defaults: false
env:
  type: mountain-car
algorithm:
  name: mepol
  k: 4
  learning_rate: 1.0e-4
rollout:
  trajectories: 20
  horizon: 400
  shard_size: 10
policy:
  hidden: [300, 300]
  log_std: -0.5
