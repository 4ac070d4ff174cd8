# Figure 9.4b with a small network: 800,000 steps of each start, then two goals up the stairs
config: ant-stairs
seeds: [1]
set:
  epochs: 100
  algorithm: {k: 20, learning_rate: 3.0e-4, max_steps: 10}
  rollout: {trajectories: 20, group_size: 2}
  policy: {hidden: [64, 64], output_scale: 0.1}
  logging: {heatmap_every: 0, heatmap_episodes: 2, noise_episodes: 0}
variants:
  - name: alpha-mepol
  - {name: mepol, set: {algorithm.alpha: 1}}
  - {name: untrained, set: {epochs: 0}}
evaluate: {episodes: 40}
finetune:
  tasks: up/goal-{0,2}
  iterations: 10
  set: {finetune.steps: 8000}
  from: [alpha-mepol, mepol]
