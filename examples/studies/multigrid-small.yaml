# alpha-MEPOL on `multigrid` with the small network of slope-small.yaml
extends: multigrid
name: multigrid-small
epochs: 30
algorithm:
  learning_rate: 3.0e-4
  max_steps: 10
policy:
  hidden: [64, 64]
  prefit: {learning_rate: 3.0e-3}
logging:
  heatmap_every: 0
