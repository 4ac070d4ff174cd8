# alpha-MEPOL on `slope` with a small network, which reaches the thesis's result in seconds
extends: slope
name: slope-small
epochs: 50
algorithm:
  learning_rate: 3.0e-4
  max_steps: 10
policy:
  hidden: [64, 64]
  prefit: {learning_rate: 3.0e-3}
logging:
  heatmap_every: 0
