# What the variants of relatives-minigrid.yaml share
epochs: 60
env: {type: minigrid}
algorithm:
  alpha: 1
  k: 50
  learning_rate: 3.0e-4
  max_steps: 10
rollout: {trajectories: 100, horizon: 150, group_size: 5}
policy: {hidden: [64, 64], activation: tanh, memory: none, output_scale: 0.01}
logging: {heatmap_every: 0}
