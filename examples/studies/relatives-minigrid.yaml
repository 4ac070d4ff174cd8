# Six algorithms on MiniGrid: the same 64x64 network without memory, and 0.9 million steps
config: minigrid-small.yaml
seeds: 1..3
set: {algorithm.minibatches: 8}  # For the variants that read it.
variants:
  - {name: mepol, set: {algorithm.name: mepol}}
  - name: maxent
    set:
      algorithm: {name: maxent, member_epochs: 9, density_batches: 1, components: 3, bandwidth: 2}
  - {name: re3, set: {algorithm.name: re3}}
  - {name: apt, set: {algorithm.name: apt}}
  - {name: rnd, set: {algorithm.name: rnd}}
  - {name: alpha-ppo, set: {algorithm.name: alpha-ppo}}
  - {name: untrained, set: {epochs: 0}}
