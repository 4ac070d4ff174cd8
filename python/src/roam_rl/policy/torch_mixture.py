"""A mixture of policies as a PyTorch module."""

from collections.abc import Mapping
from typing import NoReturn, cast

import torch
from torch import Tensor, distributions, nn

from roam_rl.arrays import Floats
from roam_rl.policy.architecture import Architecture
from roam_rl.policy.mixture import members_of
from roam_rl.policy.shapes import batch_shape
from roam_rl.policy.torch_holding import step_distribution
from roam_rl.policy.torch_policy import TorchPolicy, flat_state


class TorchMixture(nn.Module):
    """Each episode draws one of `members` by `shares`, with PyTorch's generator."""

    shares: Tensor

    def __init__(self, architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
        super().__init__()
        self.architecture = architecture
        members = [TorchPolicy(*member) for member in members_of(architecture, tensors)]
        self.members = nn.ModuleList(members)
        self.state_width = 1 + members[0].state_width
        self.register_buffer("shares", torch.tensor(tensors["shares"]))

    def forward(self, observation: Tensor) -> NoReturn:
        raise ValueError("this policy is a mixture, so call its step() and carry the state")

    distribution = forward

    def step(
        self, observation: Tensor, state: Tensor | None = None, restart: Tensor | None = None
    ) -> tuple[distributions.Distribution, Tensor]:
        """As `TorchPolicy.step`. The first number of the state is the episode's member."""
        own = self.architecture
        batch = batch_shape(own, tuple(observation.shape))
        state, fresh = flat_state(batch, self.state_width, state, restart, self.shares)
        rows = observation.reshape(
            -1, *(() if own.observation_choices else [own.observation_width])
        )
        member = state[:, 0].long()
        if count := int(fresh.sum()):
            member[fresh] = torch.multinomial(self.shares, count, replacement=True)

        outputs, log_std = (state.new_zeros(len(state), own.outputs) for _ in range(2))
        after = torch.zeros_like(state)
        after[:, 0] = member
        for index in set(member.tolist()):
            policy, its = cast(TorchPolicy, self.members[index]), member == index
            outputs[its], after[its, 1:] = policy.advance(rows[its], state[its, 1:], fresh[its])
            if (its_log_std := policy.action_log_std()) is not None:
                log_std[its] = its_log_std
        outputs, log_std = (each.reshape(*batch, own.outputs) for each in (outputs, log_std))
        after = after.reshape(*batch, self.state_width)
        return step_distribution(own, outputs, log_std if own.gaussian else None, after), after
