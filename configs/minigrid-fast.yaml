# MiniGrid in minutes, by alpha-PPO and a policy with memory
name: minigrid-fast
epochs: 300
choose_defaults: false
env:
  type: minigrid
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 10
  schedule_epochs: 300
  minibatches: 8
  entropy_bonus: 0.01
rollout:
  trajectories: 100
  horizon: 150
  group_size: 1
  shard_size: 25
policy:
  activation: tanh
  traces: {decays: [0]}
logging:
  heatmap_every: 0
finetune:
  iterations: 200
  steps: 7500
