# x
extends: gridworld
name: gridworld-fast
