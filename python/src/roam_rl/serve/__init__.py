"""An env server for one Gymnasium environment: `python -m roam_rl.serve ID --listen ADDR`."""
