# The walker of dm_control: three tasks from a million reward-free steps, with no rewarded one
config: roam_rl.benchmarks.control_suite:walker_walk
seeds: 11..13
set:
  steps: 1000000
  algorithm.name: alpha-sac
  policy.hold: 1  # The benchmark repeats no action.
  tasks:
    - {name: stand, reward: "roam_rl.benchmarks.walker_rewards:stand"}
    - {name: walk, reward: "roam_rl.benchmarks.walker_rewards:walk"}
    - {name: run, reward: "roam_rl.benchmarks.walker_rewards:run"}
variants:
  - name: alpha-sac
  - name: untrained  # The data of a policy that never learns.
    set: {algorithm.sac.warmup_steps: 10000000}
evaluate: false
finetune:
  tasks: [stand, walk, run]
  scratch: false
  set: {steps: 0, logging.task_episodes: 10}
