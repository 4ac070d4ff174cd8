# x
extends: minigrid
name: minigrid-fast
