"""Training from Python: a thin layer over the `roam` program."""
