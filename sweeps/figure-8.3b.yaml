# MEPOL and a random policy in the 200-D GridWorld
config: gridworld-200d
seeds: 8
variants:
  - name: mepol
  - name: random
    set: {epochs: 0}
