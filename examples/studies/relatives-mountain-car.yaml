# Six algorithms on MountainCar, at 1.2 million steps. All but the preset have the same network
config: mountain-car-small.yaml
seeds: 1..3
set:  # For the variants that read them.
  algorithm: {minibatches: 4, discount: 0.99, gae_lambda: 0.95}
variants:
  - {name: mepol, set: {algorithm.name: mepol}}
  - {name: mepol-preset, config: mountain-car, set: {epochs: 150, logging.heatmap_every: 0}}
  - {name: maxent, set: {algorithm: {name: maxent, member_epochs: 14, density_batches: 1}}}
  - {name: re3, set: {algorithm.name: re3}}
  - {name: apt, set: {algorithm.name: apt}}
  - {name: rnd, set: {algorithm.name: rnd}}
  - {name: alpha-ppo, set: {algorithm.name: alpha-ppo}}
  - {name: untrained, set: {epochs: 0}}
