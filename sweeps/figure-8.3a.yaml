# Discretised entropy of MEPOL, MaxEnt and a random policy in MountainCar, Ant and Humanoid
seeds: 8
variants:
  - {name: mountain-car mepol, config: mountain-car}
  - {name: mountain-car maxent, config: mountain-car-maxent}
  - {name: mountain-car random, config: mountain-car, set: {epochs: 0}}
  - {name: ant mepol, config: ant}
  - {name: ant maxent, config: ant-maxent}
  - {name: ant random, config: ant, set: {epochs: 0}}
  - {name: humanoid mepol, config: humanoid}
  - {name: humanoid maxent, config: humanoid-maxent}
  - {name: humanoid random, config: humanoid, set: {epochs: 0}}
