# The point mazes of the coverage benchmark, by alpha-SAC: env.maze picks one of seven
name: point-maze
choose_defaults: false
epochs: 200
env: {type: point-maze, maze: large}
algorithm:
  name: alpha-sac
  alpha: 1
  k: 10
  sac: {hidden: [128, 128], updates_per_step: 0.4, discount: 0.97, warmup_steps: 0}
rollout: {trajectories: 10, horizon: 50, shard_size: 10}
policy: {octaves: 5}
finetune:
  steps: 1000
  sac: {hidden: [128, 128]}
logging: {heatmap_every: 0}
