# Ant Stairs in minutes, by alpha-PPO
extends: ant-stairs
name: ant-stairs-fast
epochs: 78
algorithm:
  name: alpha-ppo
  alpha: 0.5
  k: 20
  passes: 5
  minibatches: 8
  critic: {passes: 2}
rollout:
  trajectories: 20
  group_size: 1
  shard_size: 10
policy:
  hidden: [64, 64]
  activation: tanh
  memory: none
  log_std: -0.3
logging:
  heatmap_every: 0
