# The seven point mazes: what alpha-SAC covers in 100,000 steps, beside a policy that never learns
config: point-maze
seeds: 11..15
grid:
  env.maze: [a, b, c, d, tree, bottleneck, large]
variants:
  - name: alpha-sac
  - name: untrained
    set: {algorithm.sac.warmup_steps: 1000000}
evaluate: false
