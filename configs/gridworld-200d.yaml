# 200-D GridWorld: a hundred independent copies, moved by one policy; thesis Figure 8.3b
extends: gridworld
name: gridworld-200d
env:
  copies: 100
