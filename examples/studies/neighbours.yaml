# Figure B.2a with a small network: MEPOL on MountainCar with several k
config: mountain-car-small.yaml
seeds: 1..3
set: {algorithm.name: mepol, epochs: 75}
grid:
  algorithm.k: [4, 16, 64]
