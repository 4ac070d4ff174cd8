"""Serve Gymnasium environments to roam, and load the policies that it trains.

Importing this needs NumPy and safetensors alone. `python -m roam_rl.serve` is the server.
"""

from roam_rl.policy.architecture import Architecture
from roam_rl.policy.errors import PolicyFileError
from roam_rl.policy.file import load_policy
from roam_rl.policy.policy import Policy

__all__ = ["Architecture", "Policy", "PolicyFileError", "load_policy"]
