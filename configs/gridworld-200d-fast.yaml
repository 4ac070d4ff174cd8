# 200-D GridWorld in minutes, by alpha-PPO's rewards and TRPO
extends: gridworld
name: gridworld-200d-fast
epochs: 60
env:
  copies: 100
# With 200 actions, noise drowns all but immediate credit, and drives a larger network into walls.
algorithm:
  name: alpha-ppo
  alpha: 1
  k: 1
  reward_scale: 10
  discount: 0.1
  gae_lambda: 0.95
  optimiser: trpo
  kl_threshold: 1
  minibatches: 10
rollout:
  group_size: 1
policy:
  hidden: [4]
  activation: tanh
  memory: none
logging:
  heatmap_every: 0
