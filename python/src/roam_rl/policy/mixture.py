"""The members of a mixture of policies."""

from collections.abc import Mapping
from dataclasses import replace

from roam_rl.arrays import Floats
from roam_rl.policy.architecture import Architecture


def members_of(
    architecture: Architecture, tensors: Mapping[str, Floats]
) -> list[tuple[Architecture, Mapping[str, Floats]]]:
    """Each member as a policy of its own. A single policy has none."""
    one = replace(architecture, members=0)
    names = one.tensor_shapes()
    return [
        (one, {name: tensors[f"members.{i}.{name}"] for name in names})
        for i in range(architecture.members)
    ]
