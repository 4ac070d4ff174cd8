# Ant: the torso's position and orientation; thesis 8.5.1
name: ant
epochs: 2000
choose_defaults: false
env:
  type: ant
algorithm:
  name: mepol
  k: 4
rollout:
  trajectories: 20
  horizon: 500
  shard_size: 10
policy:
  hidden: [400, 300]
  log_std: -0.5
logging:
  heatmap_every: 100
finetune:
  cg_iterations: 20
tasks:
  - {name: escape, iterations: 500, steps: 5000}
  - {name: jump, iterations: 1000, steps: 50000}
  - {name: navigate, iterations: 1000, steps: 50000}
  - {name: navigate-radial, iterations: 1000, steps: 50000}
