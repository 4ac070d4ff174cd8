format: 1
name: slope-fast
seed: 0
epochs: 2
actors: 0
threads: auto
device: auto
env_folder: "."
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
  name: alpha-ppo
  alpha: 0.2
  estimator: auto
  count_start: false
  k: 6
  min_radius: 1.0e-08
  features: []
  feature_scales: []
  feature_low: []
  feature_high: []
  neighbours: auto
  optimiser: trpo
  discount: 0.98
  gae_lambda: 0.9
  schedule_epochs: 100
  minibatches: 20
  kl_threshold: 0.01
  max_backtracks: 9
  cg_iterations: 10
  damping: 0.1
  critic:
    hidden: [4]
    learning_rate: 0.002
    passes: 1
    batch_size: 0
  reward_scale: 0.1
rollout:
  trajectories: 10
  horizon: 20
  group_size: 5
  shard_size: 25
policy:
  convolution:
    filters: []
    kernels: [2]
    strides: [1]
    pools: [1]
  hidden: [4]
  activation: relu
  memory: none
  normalise: true
  log_std: -0.5
  output_scale: 1.0
  prefit:
    steps: 0
    states: 5000
    learning_rate: 0.00025
    target: [0.0]
finetune:
  horizon: 20
  optimiser: trpo
  discount: 0.99
  gae_lambda: 0.98
  schedule_epochs: 0
  kl_threshold: 0.0001
  max_backtracks: 9
  cg_iterations: 10
  damping: 0.1
  critic:
    hidden: [64, 64]
    learning_rate: 0.01
    passes: 5
    batch_size: 64
learner:
  engine: auto
  activation_cache_mb: 256
  step_deadline_seconds: 60.0
  lease_timeout_seconds: 90.0
logging:
  keep_checkpoints: 1
  heatmap_every: 10
  heatmap_episodes: 2
