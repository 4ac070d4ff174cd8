format: 1
name: slope
seed: 0
epochs: 2
actors: 0
threads: auto
device: auto
env:
  type: slope-grid
  map:
    - "....##...."
    - "....##...."
    - ".........."
    - "....##...."
    - "##.####.##"
    - "##.####.##"
    - "....##...."
    - ".........."
    - "....##...."
    - "....##...."
  start:
    x: [-1.0, -0.5]
    y: [-1.0, -0.5]
  cmps:
    - name: gws
      weight: 0.8
      map: []
      slope:
        strength: 0.1
        direction: south
        noise: 0.01
        region: upper-half
      bins: 2
    - name: gwn
      weight: 0.2
      map: []
      slope:
        strength: 0.1
        direction: north
        noise: 0.01
        region: upper-half
      bins: 2
  max_step: 0.2
algorithm:
  name: alpha-mepol
  alpha: 0.2
  k: 30
  learning_rate: 1.0e-05
  kl_threshold: 15.0
  max_steps: 30
  max_backtracks: 9
  min_radius: 1.0e-08
  features: []
  feature_scales: []
  neighbours: auto
rollout:
  trajectories: 10
  horizon: 20
  group_size: 5
  shard_size: 100
policy:
  hidden: [4]
  activation: relu
  memory: none
  log_std: -1.5
  prefit:
    steps: 50
    states: 5000
    learning_rate: 0.00025
    target: [-0.2]
learner:
  engine: auto
  activation_cache_mb: 256
  step_deadline_seconds: 60.0
  lease_timeout_seconds: 90.0
logging:
  keep_checkpoints: 1
  heatmap_every: 10
  heatmap_episodes: 2
