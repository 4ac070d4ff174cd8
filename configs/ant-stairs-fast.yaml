# Ant Stairs in minutes, by alpha-PPO
extends: ant-stairs
name: ant-stairs-fast
epochs: 80
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 100
  schedule_epochs: 80
  passes: 4
  minibatches: 10
  critic: {passes: 2}
rollout:
  trajectories: 40
  group_size: 2
  shard_size: 10
policy:
  hidden: [64, 64]
  activation: tanh
  memory: none
  log_std: -0.7
logging:
  heatmap_every: 0
