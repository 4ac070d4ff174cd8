# GridWorld: four rooms, 12 units across; thesis 8.5.1
name: gridworld
epochs: 200
env:
  type: gridworld
algorithm:
  name: mepol
  k: 50
  learning_rate: 1.0e-5
  kl_threshold: 15
rollout:
  trajectories: 20
  horizon: 1200
  shard_size: 10
policy:
  hidden: [300, 300]
  log_std: -1.5
