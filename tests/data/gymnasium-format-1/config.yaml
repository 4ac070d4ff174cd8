format: 1
name: pendulum
seed: 0
epochs: 1
actors: 0
threads: auto
device: auto
env_folder: "."
env:
  type: gymnasium
  id: Pendulum-v1
  kwargs: {}
  cmps:
    - name: default
      weight: 1.0
      kwargs: {}
      ranges: {}
      bins: 2
  reuse: auto
  features:
    - obs
  heatmap:
    horizontal:
      feature: obs.0
      range: [-1.0, 1.0]
      bins: 20
    vertical:
      feature: obs.1
      range: [-1.0, 1.0]
      bins: 20
  feature_scales: []
  evaluation:
    episodes: 100
    group_size: 5
    horizon: 400
    k: 30
    estimator: auto
algorithm:
  name: alpha-ppo
  alpha: 1.0
  optimiser: ppo
  learning_rate: 0.001
  clip: 0.2
  passes: 3
  minibatches: 2
  entropy_bonus: 0.0
  max_grad_norm: 0.5
  target_kl: 0.1
  schedule_epochs: 0
  discount: 0.98
  gae_lambda: 0.9
  reward_scale: 0.1
  critic:
    hidden: [4]
    learning_rate: 0.001
    passes: 1
    batch_size: 0
  normalise_returns: true
  estimator: auto
  count_start: false
  k: 3
  min_radius: 1.0e-08
  features: []
  feature_scales: []
  feature_low: []
  feature_high: []
  neighbours: auto
rollout:
  trajectories: 2
  horizon: 20
  group_size: 2
  shard_size: 25
policy:
  convolution:
    filters: []
    kernels: [2]
    strides: [1]
    pools: [1]
  hidden: [4]
  activation: relu
  memory: traces
  traces:
    decays: [0.0, 0.7, 0.95]
    over: observation
    axes: []
    bins: 6
    low: []
    high: []
  normalise: true
  log_std: -0.5
  output_scale: 0.01
  prefit:
    steps: 0
    states: 5000
    learning_rate: 0.00025
    target: [0.0]
finetune:
  horizon: 20
  optimiser: trpo
  kl_threshold: 0.01
  max_backtracks: 9
  cg_iterations: 10
  damping: 0.1
  schedule_epochs: 0
  discount: 0.99
  gae_lambda: 0.98
  reward_scale: 1.0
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
  heatmap_every: 0
  heatmap_episodes: 1
