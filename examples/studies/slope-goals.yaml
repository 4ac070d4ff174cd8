# Figure 9.3 with small networks, on the first ten goals of the north slope
config: slope-small.yaml
seeds: [1]
variants:
  - name: alpha-mepol
  - {name: mepol, set: {algorithm.alpha: 1}}
  - config: slope-fast
finetune:
  tasks: gwn/goal-{0..9}
