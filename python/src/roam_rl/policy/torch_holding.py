"""The decision in force, which ends the PyTorch state of a policy that holds its actions."""

from typing import NamedTuple

import torch
from torch import Tensor, distributions

from roam_rl.policy.architecture import Architecture
from roam_rl.policy.torch_distribution import Held, over_actions


class Decision(NamedTuple):
    repeats: Tensor  # [..., 1]: how many more steps it lasts.
    outputs: Tensor
    action: Tensor  # [..., action_width], with indices as floats.


def decision_widths(architecture: Architecture) -> list[int]:
    """Those of a `Decision`'s fields, or none if the policy decides at every step."""
    own = architecture
    return [1, own.outputs, own.action_width] if own.acting.holds else []


def decision_in(architecture: Architecture, state: Tensor) -> Decision:
    widths = decision_widths(architecture)
    return Decision(*torch.split(state[..., -sum(widths) :], widths, dim=-1))


def held_action(architecture: Architecture, state: Tensor) -> Tensor:
    """That of the step which gave this state, typed and shaped as a sample is."""
    action = decision_in(architecture, state).action
    if architecture.gaussian:
        return action
    return (action if architecture.acting.branches else action[..., 0]).long()


def keep_or_replace(
    architecture: Architecture, before: Tensor, fresh: Tensor, decided: Tensor
) -> Tensor:
    """The next state [n, width]: `decided` where a decision is due, and else the old one, aged."""
    repeats, *rest = decision_in(architecture, before)
    memory = before[:, : before.shape[1] - sum(decision_widths(architecture))]
    aged = torch.cat([memory, repeats - 1, *rest], dim=1)
    return torch.where(fresh[:, None] | (repeats < 1), decided, aged)


def step_distribution(
    architecture: Architecture, outputs: Tensor, log_std: Tensor | None, state: Tensor
) -> distributions.Distribution:
    """That of the step which gave these outputs and this state."""
    decision = over_actions(architecture, outputs, log_std)
    if not architecture.acting.holds:
        return decision
    deciding = decision_in(architecture, state).repeats[..., 0] == architecture.acting.hold - 1
    return Held(decision, held_action(architecture, state), deciding)
