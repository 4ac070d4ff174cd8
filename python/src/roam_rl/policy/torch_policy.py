"""A policy as a PyTorch module."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, distributions, nn
from torch.nn import functional

from roam_rl.arrays import Floats
from roam_rl.policy.architecture import Architecture
from roam_rl.policy.shapes import batch_shape, check_batch
from roam_rl.policy.torch_inputs import Normaliser, recall


class TorchPolicy(nn.Module):
    """Takes observations in the shapes that `Policy` does. With memory, only `step` works."""

    def __init__(self, architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
        super().__init__()
        self.architecture = architecture
        self.state_width = architecture.remembered_inputs + architecture.memory.units
        self.observation = Normaliser(tensors) if architecture.normalised else nn.Identity()
        # On the meta device, initialising the layers leaves the user's random stream alone.
        self.convolutions = nn.ModuleList()
        for i, stage in enumerate(architecture.stages):
            channels = tensors[f"convolutions.{i}.weight"].shape[1]
            self.convolutions.append(
                nn.Conv2d(channels, stage.filters, stage.kernel, stage.stride, device="meta")
            )
        if units := architecture.memory.units:
            self.gru = nn.GRUCell(tensors["gru.weight_ih"].shape[1], units, device="meta")
        self.layers = nn.ModuleList()
        for i in range(len(architecture.hidden) + 1):
            units, inputs = tensors[f"layers.{i}.weight"].shape
            self.layers.append(nn.Linear(inputs, units, device="meta"))
        if architecture.gaussian:
            self.log_std = nn.Parameter(torch.empty(architecture.outputs, device="meta"))
        copies = {name: torch.tensor(values) for name, values in tensors.items()}
        self.load_state_dict(copies, assign=True)

    def forward(self, observation: Tensor) -> Tensor:
        """The Gaussian's mean, or the logits of the choices."""
        if self.architecture.stateful:
            raise ValueError("this policy has memory, so call its step() and carry the state")
        return self.advance(observation)[0]

    def distribution(self, observation: Tensor) -> distributions.Distribution:
        """Over whole actions, so that its `log_prob` is that of `Policy`."""
        return over_actions(self(observation), getattr(self, "log_std", None))

    def step(
        self, observation: Tensor, state: Tensor | None = None, restart: Tensor | None = None
    ) -> tuple[distributions.Distribution, Tensor]:
        """One step of episodes: the distribution, and the state [..., state_width] for the next.

        Episodes begin if `state` is None, or where the mask `restart` [...] is true. Gradients
        flow through the state.
        """
        outputs, state = self.advance(observation, state, restart)
        return over_actions(outputs, getattr(self, "log_std", None)), state

    def advance(
        self, observation: Tensor, state: Tensor | None = None, restart: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """As `step`, with the outputs in place of the distribution."""
        own, like = self.architecture, next(self.parameters())
        batch = batch_shape(own, tuple(observation.shape))
        rows = observation.reshape(-1, own.observation_width)
        state, fresh = flat_state(batch, self.state_width, state, restart, like)
        past, recurrent = state[:, : own.remembered_inputs], state[:, own.remembered_inputs :]

        choices = own.observation_choices
        x = functional.one_hot(rows[:, 0].long(), choices) if choices else rows
        x = self.observation(x.to(like.dtype))
        encoded = convolve(own, self.convolutions, x)
        if own.remembered_inputs:
            recalled, past = recall(own, rows, x, past, fresh)
            encoded = torch.cat([encoded, recalled], dim=1)
        if own.memory.units:
            recurrent = self.gru(encoded, recurrent.masked_fill(fresh[:, None], 0))
            encoded = torch.cat([encoded, recurrent], dim=1)

        activation = torch.relu if own.activation == "relu" else torch.tanh
        for i, layer in enumerate(self.layers):
            encoded = layer(activation(encoded) if i > 0 else encoded)
        state = torch.cat([past, recurrent], dim=1)
        return encoded.reshape(*batch, own.outputs), state.reshape(*batch, self.state_width)


def convolve(architecture: Architecture, convolutions: nn.ModuleList, x: Tensor) -> Tensor:
    """From flat images [n, observation_width] to flat maps, if the policy has convolutions."""
    if not architecture.image:
        return x
    x = x.reshape(-1, *architecture.image).permute(0, 3, 1, 2)
    for convolution, stage in zip(convolutions, architecture.stages, strict=True):
        x = functional.max_pool2d(torch.relu(convolution(x)), stage.pool)
    # roam keeps the channels last, and flattens them so.
    return x.permute(0, 2, 3, 1).flatten(1)


def over_actions(outputs: Tensor, log_std: Tensor | None) -> distributions.Distribution:
    if log_std is None:
        return distributions.Categorical(logits=outputs)
    return distributions.Independent(distributions.Normal(outputs, log_std.exp()), 1)


def flat_state(
    batch: tuple[int, ...], width: int, state: Tensor | None, restart: Tensor | None, like: Tensor
) -> tuple[Tensor, Tensor]:
    """The state as [n, width], and where episodes begin as [n]."""
    count = math.prod(batch)
    fresh = torch.full((count,), state is None, device=like.device)
    if restart is not None:
        check_batch("the mask", tuple(restart.shape), batch)
        fresh = fresh | restart.reshape(count).bool()
    if state is None:
        return like.new_zeros(count, width), fresh
    if state.shape != (*batch, width):
        raise ValueError(f"the state has shape {tuple(state.shape)}; expected {(*batch, width)}")
    return state.reshape(count, width), fresh
