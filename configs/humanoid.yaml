# Humanoid: all 24 position coordinates; thesis 8.5.1
extends: ant
name: humanoid
env:
  type: humanoid
