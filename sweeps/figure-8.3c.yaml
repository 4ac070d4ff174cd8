# GridWorld: entropy against the test horizon, for several training horizons
# The thesis's text names the training horizons 200 and 1200; the others here are roam's choice.
config: gridworld
seeds: 8
grid:
  rollout.horizon: [200, 600, 1200]
evaluate:
  name: horizons
  episodes: 1000
  horizon: [25, 50, 100, 200, 400, 600, 800, 1000, 1200, 1600, 2000]
