# MultiGrid: alpha-MEPOL against MEPOL, then TRPO on 50 goals in the adverse grid
config: multigrid
seeds: 10
variants:
  - name: alpha-mepol
  - name: mepol
    set: {algorithm.alpha: 1}
evaluate:
  episodes: 1000
finetune:
  seeds: 1  # The intervals are over goals.
  tasks: grid-0/goal-{0..49}
  iterations: 100
