# GridWorld's three goals, from gridworld-fast and from scratch
config: gridworld-fast
seeds: 3
finetune:
  tasks: goal-{1..3}
  iterations: 30
