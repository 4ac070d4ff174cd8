# Humanoid in minutes, by alpha-PPO
extends: humanoid
name: humanoid-fast
epochs: 96
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 10
  passes: 5
  minibatches: 8
  critic: {passes: 2}
rollout:
  trajectories: 10
  group_size: 2
  shard_size: 5
policy:
  hidden: [64, 64]
  activation: tanh
  memory: none
  log_std: -1
logging:
  heatmap_every: 0
