format: 1
name: car
seed: 0
epochs: 2
actors: 0
threads: 1
device: auto
env_folder: "."
env:
  type: mountain-car
  cmps:
    - name: default
      weight: 1.0
      power: 0.0015
      gravity: 0.0025
      bins: 2
algorithm:
  name: alpha-ppo
  alpha: 0.2
  estimator: auto
  count_start: false
  k: 4
  max_steps: 30
  min_radius: 1.0e-08
  features: []
  feature_scales: []
  feature_low: []
  feature_high: []
  neighbours: auto
  optimiser: ppo
  discount: 0.98
  gae_lambda: 0.9
  learning_rate: 0.0001
  schedule_epochs: 0
  clip: 0.2
  passes: 3
  minibatches: 20
  entropy_bonus: 0.0
  kl_threshold: 0.01
  max_backtracks: 9
  cg_iterations: 10
  damping: 0.1
  critic:
    hidden: [4]
    learning_rate: 0.0001
    passes: 1
    batch_size: 0
  reward_scale: 0.1
  replay_size: 2048
  replay_k: 3
  member_epochs: 50
  density_batches: 5
  bandwidth: 0.1
  components: 0
rollout:
  trajectories: 10
  horizon: 20
  group_size: 5
  shard_size: 10
policy:
  convolution:
    filters: []
    kernels: [2]
    strides: [1]
    pools: [1]
  hidden: [4]
  activation: relu
  memory: traces
  window: 4
  traces:
    decays: [0.0, 0.7, 0.95]
    over: observation
    axes: []
    bins: 6
    low: []
    high: []
  gru: 32
  normalise: true
  log_std: -0.5
  output_scale: 0.01
  prefit:
    steps: 0
    states: 5000
    learning_rate: 0.00025
    target: [0.0]
tasks:
  - name: near
    features:
      - "0"
    centre: []
    radius: 0.0
    above: [-0.45]
    below: []
    cmps: []
    iterations: 100
    steps: 12000
finetune:
  task: near
  init: "../../../../pretrain/car/seed-0"
  cmps: []
  iterations: 2
  steps: 100
  horizon: 20
  optimiser: trpo
  discount: 0.99
  gae_lambda: 0.98
  learning_rate: 0.0003
  schedule_epochs: 0
  clip: 0.2
  passes: 5
  minibatches: 20
  entropy_bonus: 0.0
  kl_threshold: 0.01
  max_backtracks: 9
  cg_iterations: 10
  damping: 0.1
  critic:
    hidden: [4]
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
  heatmap_episodes: 1
