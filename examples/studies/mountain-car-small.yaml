# What the variants of relatives-mountain-car.yaml share
epochs: 250
env: {type: mountain-car}
algorithm: {alpha: 1, k: 4, feature_scales: [1, 12]}
rollout: {trajectories: 20, horizon: 400, group_size: 20, shard_size: 10}
policy: {hidden: [64, 64], memory: none, output_scale: 0.01, prefit: {steps: 0}}
logging: {heatmap_every: 0}
