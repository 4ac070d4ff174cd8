# x
extends: hand-reach
name: hand-reach-fast
