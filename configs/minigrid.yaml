# MiniGrid: an easy maze (80%) and one with a door and reversed movement (20%); thesis 9.7.6
name: minigrid
epochs: 300
choose_defaults: false
env:
  type: minigrid
algorithm:
  name: alpha-mepol
  k: 50
rollout:
  trajectories: 100
  horizon: 150
  group_size: 5
  shard_size: 25
policy:
  convolution: {filters: [16, 32, 64], kernels: 2, pools: [2, 1, 1]}
  hidden: [64]
  activation: tanh
finetune:
  iterations: 200
  steps: 7500
  kl_threshold: 1.0e-4
