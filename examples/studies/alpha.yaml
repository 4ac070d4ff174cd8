# Figure 9.2f with a small network
config: slope-small.yaml
seeds: 1..3
grid:
  algorithm.alpha: [0.1, 0.2, 0.4, 0.7, 1]
evaluate: {episodes: 500}
