# Figure 8.3c with a small network: training horizons against test horizons in GridWorld
config: gridworld
seeds: 1..3
set:
  epochs: 100
  algorithm: {learning_rate: 3.0e-4, max_steps: 10}
  policy: {hidden: [64, 64], prefit: {learning_rate: 3.0e-3}}
  logging.heatmap_every: 0
grid:
  rollout.horizon: [200, 1200]
evaluate:
  episodes: 200
  horizon: [50, 200, 1200]
