# MountainCar by MaxEnt: a mixture of 60 policies; thesis table B.2
extends: mountain-car
name: mountain-car-maxent
epochs: 3000
algorithm:
  name: maxent
  member_epochs: 50
  bandwidth: 0.1
rollout:
  trajectories: 10
  shard_size: 5
