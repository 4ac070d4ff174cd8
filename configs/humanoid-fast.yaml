# Humanoid in minutes, by alpha-PPO
extends: ant-fast
name: humanoid-fast
epochs: 100
env:
  type: humanoid
algorithm:
  k: 4
  features: [] # The domain's own.
  feature_low: []
  feature_high: []
  feature_scales: []
rollout:
  trajectories: 10
  group_size: 5
  shard_size: 5
policy:
  log_std: -1
finetune:
  horizon: 2000
tasks:
  - {name: up, iterations: 2000, steps: 20000}
