# Figure 9.4a with small networks, on the first five goals of the adverse grid
config: multigrid-small.yaml
seeds: 1..3
variants:
  - name: alpha-mepol
  - {name: mepol, set: {algorithm.alpha: 1}}
finetune:
  seeds: [1]
  tasks: grid-0/goal-{0..4}
