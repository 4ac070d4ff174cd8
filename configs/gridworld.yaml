# GridWorld: four rooms, 12 units across; thesis 8.5.1
name: gridworld
epochs: 200
choose_defaults: false
env:
  type: gridworld
algorithm:
  name: mepol
  k: 50
rollout:
  trajectories: 20
  horizon: 1200
  shard_size: 10
policy:
  hidden: [300, 300]
  log_std: -1.5
finetune:
  kl_threshold: 1.0e-4
  cg_iterations: 20
