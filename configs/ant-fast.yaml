# Ant in minutes, by alpha-PPO: each trajectory covers as much ground as it can
extends: ant
name: ant-fast
epochs: 120
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 10
  features: [torso.x, torso.y, torso.z] # Height pays at once, and a hopping ant then travels.
  feature_low: -12 # Ground beyond the heatmap does not count.
  feature_high: 12
  passes: 5
  minibatches: 8
  critic: {passes: 2}
rollout:
  trajectories: 10
  group_size: 1
  shard_size: 5
policy:
  hidden: [64, 64]
  activation: tanh
  memory: none
  log_std: -0.3
logging:
  heatmap_every: 0
