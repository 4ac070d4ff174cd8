# Figures 8.3a, 8.3d and 8.4e with a small network: 600,000 steps of each start, and 200,000 of Up
config: humanoid
seeds: [1]
set:
  epochs: 120
  algorithm: {learning_rate: 3.0e-4, max_steps: 10}
  rollout.trajectories: 10
  policy: {hidden: [64, 64], prefit: {learning_rate: 3.0e-3}}
  logging: {heatmap_every: 0, heatmap_episodes: 2, noise_episodes: 0}
variants:
  - name: mepol
  - {name: short, set: {rollout: {horizon: 100, trajectories: 50}}}
  - name: maxent
    config: humanoid-maxent
    set: {algorithm: {member_epochs: 19, density_batches: 1}}
  - {name: untrained, set: {epochs: 0}}
evaluate:
  - {episodes: 40}
  - {name: horizons, variants: [mepol, short], episodes: 40, horizon: [100, 1000]}
finetune:
  tasks: up
  iterations: 10
  from: mepol
