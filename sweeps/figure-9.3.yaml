# GridWorld with Slope: TRPO on 50 goals a slope, from alpha-MEPOL, MEPOL and scratch
config: slope
seeds: 1  # The intervals are over goals.
variants:
  - name: alpha-mepol
  - name: mepol
    set: {algorithm.alpha: 1}
  - name: slope-fast  # Not in the thesis.
    config: slope-fast
evaluate:
  episodes: 1000
finetune:
  tasks:
    - gwn/goal-{0..49}
    - gws/goal-{0..49}
  iterations: 100
