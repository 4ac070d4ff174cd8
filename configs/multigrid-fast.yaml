# x
extends: multigrid
name: multigrid-fast
