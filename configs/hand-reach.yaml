# HandReach: the 24 joint angles of a hand; thesis 8.5.1
extends: ant
name: hand-reach
env:
  type: hand-reach
rollout:
  trajectories: 50
  horizon: 50
  shard_size: 5
