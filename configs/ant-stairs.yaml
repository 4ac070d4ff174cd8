# Ant Stairs: a wide staircase down (80%) and a narrow one up (20%); thesis 9.7.5
name: ant-stairs
epochs: 400
choose_defaults: false
env:
  type: ant-stairs
algorithm:
  name: alpha-mepol
  k: 500
rollout:
  trajectories: 150
  horizon: 400
  group_size: 5
  shard_size: 15
policy:
  hidden: [400, 300]
  log_std: -0.5
  prefit: {steps: 0}
logging:
  heatmap_every: 50
  heatmap_episodes: 50
finetune:
  steps: 40000
