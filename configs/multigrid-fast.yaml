# MultiGrid in minutes, by alpha-PPO and a policy with memory
extends: multigrid
name: multigrid-fast
epochs: 300
algorithm:
  name: alpha-ppo
  alpha: 0.2
  k: 6
  learning_rate: 2.0e-3
  schedule_epochs: 300
rollout:
  trajectories: 300
  shard_size: 75
policy:
  hidden: [64, 64]
  memory: traces
  traces: {decays: [0, 0.7, 0.95, 0.99]}
  normalise: false
  prefit: {steps: 0}
logging:
  heatmap_every: 0
