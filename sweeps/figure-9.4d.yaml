# MiniGrid: TRPO on 13 goals a maze, from alpha-MEPOL, MEPOL and scratch
config: minigrid
seeds: 1  # The intervals are over goals.
variants:
  - name: alpha-mepol
  - name: mepol
    set: {algorithm.alpha: 1}
finetune:
  tasks:
    - easy/goal-{0..12}
    - adverse/goal-{0..12}
  iterations: 200
