# HandReach in minutes, by alpha-PPO
extends: hand-reach
name: hand-reach-fast
epochs: 80
algorithm:
  name: alpha-ppo
  alpha: 1
  discount: 0.9
  schedule_epochs: 80
  minibatches: 4
rollout:
  group_size: 50
policy:
  hidden: [64, 64]
  activation: tanh
  memory: none
  log_std: 0
logging:
  heatmap_every: 0
