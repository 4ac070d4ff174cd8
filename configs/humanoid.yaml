# Humanoid: all 24 position coordinates; thesis 8.5.1
extends: ant
name: humanoid
env:
  type: humanoid
finetune:
  horizon: 2000
tasks:
  - {name: up, iterations: 2000, steps: 20000}
