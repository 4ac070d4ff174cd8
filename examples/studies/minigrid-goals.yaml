# The first five goals of MiniGrid's adverse maze, from minigrid-fast and from scratch
config: minigrid-fast
finetune:
  tasks: adverse/goal-{0..4}
  iterations: 30
