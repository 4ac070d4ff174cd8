# A crawler that has to get about whatever it weighs and however slippery the floor is.
name: crawler
epochs: 60
env:
  type: mjcf
  model: crawler.xml
  frame_skip: 5
  features: [torso.x, torso.y]
  heatmap:
    horizontal: {range: [-5, 5]}
    vertical: {range: [-5, 5]}
  evaluation: {horizon: 200}
  cmps:
    - name: crawler
      mass: [0.5, 1.5]
      friction: [0.5, 1.5]
algorithm:
  alpha: 0.25
  learning_rate: 3.0e-4
  kl_threshold: 1
rollout:
  trajectories: 100
  horizon: 200
  shard_size: 10
policy:
  hidden: [64, 64]
logging:
  heatmap_every: 0
  heatmap_episodes: 40
