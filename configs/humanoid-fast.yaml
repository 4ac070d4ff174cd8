# x
extends: humanoid
name: humanoid-fast
