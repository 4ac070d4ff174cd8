# Ant: the torso's position and orientation; thesis 8.5.1
name: ant
epochs: 2000
env:
  type: ant
algorithm:
  name: mepol
  k: 4
  learning_rate: 1.0e-5
  kl_threshold: 15
rollout:
  trajectories: 20
  horizon: 500
  shard_size: 10
policy:
  hidden: [400, 300]
  log_std: -0.5
logging:
  heatmap_every: 100
