# 200-D GridWorld in minutes, by alpha-PPO
extends: gridworld-fast
name: gridworld-200d-fast
epochs: 40
env:
  copies: 100
algorithm:
  learning_rate: 3.0e-4
  schedule_epochs: 40
policy:
  memory: none
