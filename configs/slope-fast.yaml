# GridWorld with Slope in seconds, by alpha-PPO and a policy with memory
extends: slope
name: slope-fast
epochs: 100
algorithm:
  name: alpha-ppo
  k: 6
  learning_rate: 2.0e-3
  schedule_epochs: 100
policy:
  hidden: [64, 64]
  memory: traces
  traces: {decays: [0, 0.7, 0.9, 0.98]}
  normalise: false
  prefit: {steps: 0}
logging:
  heatmap_every: 0
