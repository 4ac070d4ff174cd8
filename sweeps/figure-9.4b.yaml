# Ant Stairs: alpha-MEPOL against MEPOL, then TRPO on 8 goals up the stairs
config: ant-stairs
seeds: 10
variants:
  - name: alpha-mepol
  - name: mepol
    set: {algorithm.alpha: 1}
finetune:
  seeds: 1  # The intervals are over goals.
  tasks: up/goal-{0..7}
  iterations: 100
