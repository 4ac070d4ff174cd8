# Figure B.2a at 0.8 million steps: MEPOL on MountainCar with several k
config: mountain-car
seeds: 1..3
set: {epochs: 100, logging.heatmap_every: 0}
grid:
  algorithm.k: [4, 16, 64]
