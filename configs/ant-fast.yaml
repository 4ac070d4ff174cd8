# Ant in minutes, by alpha-PPO: each trajectory covers as much ground as it can
extends: ant
name: ant-fast
epochs: 100
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 50
  features: [torso.x, torso.y]
  feature_low: -12 # Beyond the heatmap, ground stops counting.
  feature_high: 12
  learning_rate: 1.0e-3
  schedule_epochs: 100
  passes: 4
  minibatches: 10
  critic: {passes: 2}
rollout:
  group_size: 1
policy:
  hidden: [64, 64]
  activation: tanh
  memory: none
  log_std: -0.7
  prefit: {steps: 0}
logging:
  heatmap_every: 0
