# Ant: only where it goes; thesis 8.5.3
extends: ant
name: ant-xy
epochs: 10000
env:
  features: [torso.x, torso.y]
algorithm:
  kl_threshold: 0.05
