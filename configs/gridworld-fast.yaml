# GridWorld in seconds, by alpha-PPO and a policy with memory
extends: gridworld
name: gridworld-fast
epochs: 100
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 20
  discount: 0.99
  gae_lambda: 0.95
  schedule_epochs: 100
  minibatches: 10
rollout:
  group_size: 2
policy:
  hidden: [64, 64]
  traces: {decays: [0.7, 0.95, 0.995]}
logging:
  heatmap_every: 0
finetune:
  kl_threshold: 1.0e-2
