# Three states in a line, to be visited evenly within one trial; thesis 4.6 and 5.4
name: explore-slip
epochs: 300
env:
  type: finite
  mdp: explore-slip
algorithm:
  name: mepol
  estimator: counts
  count_start: true
rollout:
  trajectories: 2000
  horizon: 5 # A trial of 6 states.
  group_size: 1
  shard_size: 500
policy:
  hidden: [32, 32]
