# One policy for walkers of five masses, and four held out: alpha-SAC on the worst against the mean
config: roam_rl.benchmarks.control_suite:walker_walk
seeds: 11..13
set:
  steps: 1000000
  algorithm.name: alpha-sac
  policy.hold: 1  # The benchmark repeats no action.
  rollout: {trajectories: 5, group_size: 1}
  env.cmps:
    - {name: mass-0.2, kwargs: {mass: 0.2}}
    - {name: mass-0.6, kwargs: {mass: 0.6}}
    - {name: mass-1.0, kwargs: {mass: 1.0}}
    - {name: mass-1.4, kwargs: {mass: 1.4}}
    - {name: mass-1.8, kwargs: {mass: 1.8}}
    - {name: held-out-0.4, weight: 0, kwargs: {mass: 0.4}}
    - {name: held-out-0.8, weight: 0, kwargs: {mass: 0.8}}
    - {name: held-out-1.2, weight: 0, kwargs: {mass: 1.2}}
    - {name: held-out-1.6, weight: 0, kwargs: {mass: 1.6}}
variants:
  - name: worst
    set: {algorithm.alpha: 0.4}
  - name: mean
    set: {algorithm.alpha: 1}
evaluate: {episodes: 10}
finetune:
  tasks: reward
  set: {steps: 100000, logging.task_episodes: 10}
