# Humanoid: entropy against the test horizon, for several training horizons
# The thesis's text names the training horizon 500; the others here are roam's choice.
config: humanoid
seeds: 8
grid:
  rollout.horizon: [100, 250, 500]
evaluate:
  name: horizons
  episodes: 200
  horizon: [25, 50, 100, 250, 500, 750, 1000]
