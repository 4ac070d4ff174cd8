# Three states in a line, to be visited evenly within one trial; thesis 4.6 and 5.4
name: explore-slip
epochs: 100
choose_defaults: false
env:
  type: finite
  mdp: explore-slip
algorithm:
  name: alpha-ppo
  alpha: 1
  estimator: counts
  count_start: true
  discount: 0.3 # A short view suits this MDP, and has less variance.
  learning_rate: 0.005
  schedule_epochs: 100
  passes: 2
  minibatches: 4
  critic: {passes: 2}
rollout:
  trajectories: 1000
  horizon: 5 # A trial of 6 states.
  group_size: 1
  shard_size: 500
policy:
  hidden: [32]
  memory: traces
