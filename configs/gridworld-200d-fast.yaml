# x
extends: gridworld-200d
name: gridworld-200d-fast
