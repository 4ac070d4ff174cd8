"""Serve Gymnasium environments to roam, and load the policies and datasets that it makes.

Importing this needs NumPy and safetensors alone. `python -m roam_rl.serve` is the server.
"""

from roam_rl.dataset import Dataset, DatasetError, load_dataset
from roam_rl.policy.architecture import Architecture
from roam_rl.policy.distribution import Distribution
from roam_rl.policy.episode import Episode
from roam_rl.policy.errors import PolicyFileError
from roam_rl.policy.file import load_policy
from roam_rl.policy.policy import Policy

__all__ = [
    "Architecture",
    "Dataset",
    "DatasetError",
    "Distribution",
    "Episode",
    "Policy",
    "PolicyFileError",
    "load_dataset",
    "load_policy",
]
