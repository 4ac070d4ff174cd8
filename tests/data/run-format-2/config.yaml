format: 2
name: held
seed: 0
epochs: 1
choose_defaults: true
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
  features: auto
  heatmap: auto
  success: none
  feature_scales: []
  evaluation:
    horizon: auto
    episodes: 100
    group_size: 5
    k: 30
    estimator: auto
algorithm:
  name: alpha-ppo
  alpha: 1.0
  optimiser: ppo
  learning_rate: 0.002
  clip: 0.2
  passes: 10
  minibatches: 2
  entropy_bonus: 0.02
  max_grad_norm: 0.5
  target_kl: 0.1
  schedule_epochs: auto
  discount: 0.98
  gae_lambda: 0.9
  reward_scale: 0.1
  critic:
    hidden: [4]
    learning_rate: 0.002
    passes: 10
    batch_size: 0
  normalise_returns: true
  ignore_inputs: []
  estimator: auto
  count_start: false
  k: 3
  min_radius: 1.0e-08
  features:
    - obs.0
    - obs.1
    - obs.2
  feature_scales: [1.9, 1.7, 0.31]
  feature_low: []
  feature_high: []
  objects: []
  object_scale: 30.0
  neighbours: auto
rollout:
  trajectories: 2
  horizon: 20
  group_size: 2
  shard_size: 1
policy:
  convolution:
    filters: []
    kernels: [2]
    strides: [1]
    pools: [1]
    channels: last
  input_scale: 1.0
  hidden: [4]
  activation: tanh
  memory: traces
  traces:
    decays: [0.0, 0.7, 0.95]
    over: observation
    axes: []
    bins: 6
    low: []
    high: []
  normalise: true
  clip_inputs: true
  scale_actions: true
  hold: 4
  log_std: -0.3
  output_scale: 0.01
  prefit:
    steps: 0
    states: 5000
    learning_rate: 0.00025
    target: [0.0]
finetune:
  horizon: 20
  replay_successes: true
  optimiser: ppo
  learning_rate: 0.001
  clip: 0.2
  passes: 10
  minibatches: 8
  entropy_bonus: 0.0
  max_grad_norm: 0.5
  target_kl: 0.1
  schedule_epochs: auto
  discount: 0.99
  gae_lambda: 0.9
  reward_scale: 1.0
  critic:
    hidden: [64, 64]
    learning_rate: 0.002
    passes: 10
    batch_size: 0
  normalise_returns: true
constraints: none
max_violations: 0.002
learner:
  engine: auto
  activation_cache_mb: 256
  step_deadline_seconds: 60.0
  lease_timeout_seconds: 90.0
logging:
  keep_checkpoints: 1
  heatmap_every: 0
  heatmap_episodes: 1
  noise_episodes: 2
