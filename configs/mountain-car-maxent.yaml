# MountainCar by MaxEnt: a mixture of 60 policies; thesis table B.2
extends: mountain-car
name: mountain-car-maxent
epochs: 3060 # 60 rounds of 1 + 50.
algorithm:
  name: maxent
  member_epochs: 50
  density_batches: 10
  bandwidth: 0.1
rollout:
  trajectories: 10
  shard_size: 5
