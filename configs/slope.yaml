# GridWorld with Slope: a south slope (80%) and an adverse north one (20%); thesis 9.7.1
name: slope
epochs: 150
choose_defaults: false
env:
  type: slope-grid
  cmps:
    - name: gws
      weight: 0.8
      slope: {direction: south, strength: 0.1, region: upper-half}
    - name: gwn
      weight: 0.2
      slope: {direction: north, strength: 0.1, region: upper-half}
algorithm:
  name: alpha-mepol  # alpha is 0.2 by default
  k: 30
rollout:
  trajectories: 200
  horizon: 400
  group_size: 5
  shard_size: 100
policy:
  hidden: [300, 300]
  log_std: -1.5
  prefit: {steps: 50, target: -0.2}
finetune:
  kl_threshold: 1.0e-4
