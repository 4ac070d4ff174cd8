"""Train exploration policies with roam, and load the policies and datasets that it makes.

Each name is imported when it is first used, so that the `roam` command needs no other package, and
loading a policy only NumPy and safetensors.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roam_rl.dataset import Dataset, DatasetError, load_dataset
    from roam_rl.errors import InputError, InstallationError, RoamError, RunError
    from roam_rl.policy.architecture import Architecture
    from roam_rl.policy.distribution import Distribution
    from roam_rl.policy.episode import Episode
    from roam_rl.policy.errors import PolicyFileError
    from roam_rl.policy.file import load_policy
    from roam_rl.policy.policy import Policy
    from roam_rl.reward.steps import Steps
    from roam_rl.training.commands import finetune, train
    from roam_rl.training.run import Run

_MODULES = {
    "Architecture": "policy.architecture",
    "Dataset": "dataset",
    "DatasetError": "dataset",
    "Distribution": "policy.distribution",
    "Episode": "policy.episode",
    "InputError": "errors",
    "InstallationError": "errors",
    "Policy": "policy.policy",
    "PolicyFileError": "policy.errors",
    "RoamError": "errors",
    "Run": "training.run",
    "RunError": "errors",
    "Steps": "reward.steps",
    "finetune": "training.commands",
    "load_dataset": "dataset",
    "load_policy": "policy.file",
    "train": "training.commands",
}

__all__ = [
    "Architecture",
    "Dataset",
    "DatasetError",
    "Distribution",
    "Episode",
    "InputError",
    "InstallationError",
    "Policy",
    "PolicyFileError",
    "RoamError",
    "Run",
    "RunError",
    "Steps",
    "finetune",
    "load_dataset",
    "load_policy",
    "train",
]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
