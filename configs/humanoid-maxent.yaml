# Humanoid by MaxEnt: a mixture of 30 policies; thesis table B.4
extends: humanoid
name: humanoid-maxent
epochs: 9030 # 30 rounds of 1 + 300.
algorithm:
  name: maxent
  member_epochs: 300
  bandwidth: 1
rollout:
  trajectories: 10
  shard_size: 5
