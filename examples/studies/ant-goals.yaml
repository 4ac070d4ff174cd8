# Ant Navigate, from ant-fast and from scratch
config: ant-fast
seeds: 3
finetune:
  tasks: navigate
  iterations: 20
  set: {finetune.steps: 5000}
