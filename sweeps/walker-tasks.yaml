# The walker of dm_control: three tasks in 100,000 steps of SAC, after alpha-SAC and from scratch
config: roam_rl.benchmarks.control_suite:walker_walk
seeds: 11..13
set:
  steps: 1000000
  algorithm.name: alpha-sac
  policy.hold: 1  # The benchmark repeats no action.
variants:
  - name: alpha-sac
evaluate: false
finetune:
  tasks: "roam_rl.benchmarks.control_suite:walker_{stand,walk,run}"
  set: {steps: 100000, logging.task_episodes: 10}
