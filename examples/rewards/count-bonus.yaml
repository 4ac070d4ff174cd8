# An intrinsic reward in Python, on SAC's replay.
steps: 50000
env: {type: point-maze, maze: a}
algorithm: {name: python, reward: "count_bonus:CountBonus", optimiser: sac}
