format: 2
name: point-maze
seed: 0
epochs: 2
choose_defaults: false
actors: 0
threads: 1
device: auto
env_folder: "."
env:
  type: point-maze
  maze: a
policy:
  convolution:
    filters: []
    kernels: [2]
    strides: [1]
    pools: [1]
    channels: last
  input_scale: 1.0
  hidden: [8]
  activation: relu
  memory: none
  normalise: true
  clip_inputs: false
  scale_actions: false
  hold: 1
  layer_norm: true
  octaves: 1
  log_std: 0.0
  output_scale: 0.01
  prefit:
    steps: 0
    states: 5000
    learning_rate: 0.00025
    target: [0.0]
algorithm:
  name: alpha-sac
  replay_k: 12
  replay_thinning: 0
  alpha: 1.0
  optimiser: sac
  sac:
    hidden: [8]
    critics: 1
    learning_rate: 0.001
    batch_size: 8
    updates_per_step: 0.4
    discount: 0.97
    n_step: 3
    target_rate: 0.02
    target_entropy: -0.5
    choice_entropy: 0.5
    temperature: 0.02
    warmup_steps: 0
    replay_mb: 1000
    recent_share: 0.5
  ignore_inputs: []
  estimator: auto
  count_start: false
  k: 3
  min_radius: 1.0e-08
  features: []
  feature_scales: []
  feature_low: []
  feature_high: []
  objects: []
  object_scale: 30.0
  neighbours: auto
rollout:
  trajectories: 2
  horizon: 10
  group_size: 2
  shard_size: 2
finetune:
  horizon: 10
  replay_successes: false
  optimiser: sac
  sac:
    hidden: [256, 256]
    critics: 1
    learning_rate: 0.001
    batch_size: 128
    updates_per_step: 1.0
    discount: 0.98
    n_step: 3
    target_rate: 0.02
    target_entropy: -0.5
    choice_entropy: 0.2
    temperature: 0.02
    warmup_steps: 500
    replay_mb: 1000
    recent_share: 0.0
    data_share: 0.5
    data_updates: 80000
    data_focus: 0.5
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
  heatmap_episodes: 100
  noise_episodes: 0
  task_episodes: 0
