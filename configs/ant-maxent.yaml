# Ant by MaxEnt: a mixture of 30 policies; thesis table B.3
extends: ant
name: ant-maxent
epochs: 9030 # 30 rounds of 1 + 300.
algorithm:
  name: maxent
  member_epochs: 300
  bandwidth: 0.2
  components: 3
rollout:
  trajectories: 10
  shard_size: 5
