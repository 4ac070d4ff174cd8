# Humanoid: only where its torso goes; thesis 8.5.3
extends: humanoid
name: humanoid-xyz
env:
  features: [torso]
