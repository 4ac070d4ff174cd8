# What the variants of relatives-mountain-car.yaml share
epochs: 150
env: {type: mountain-car}
algorithm:
  alpha: 1
  k: 4
  feature_scales: [1, 12]
  learning_rate: 3.0e-4
  max_steps: 10
rollout: {trajectories: 20, horizon: 400, group_size: 20, shard_size: 10}
policy: {hidden: [64, 64], memory: none, log_std: 0, output_scale: 0.01, prefit: {steps: 0}}
logging: {heatmap_every: 0}
