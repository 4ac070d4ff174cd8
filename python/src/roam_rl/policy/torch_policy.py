"""A policy as a PyTorch module."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, distributions, nn
from torch.nn import functional

from roam_rl.arrays import Floats
from roam_rl.policy.architecture import LAYER_NORM_EPSILON, Architecture
from roam_rl.policy.shapes import batch_shape, check_batch
from roam_rl.policy.torch_distribution import action_from, draw_noise, over_actions
from roam_rl.policy.torch_holding import (
    Decision,
    decision_in,
    decision_widths,
    keep_or_replace,
    step_distribution,
)
from roam_rl.policy.torch_inputs import Normaliser, as_rows, recall


class TorchPolicy(nn.Module):
    """Takes observations in the shapes that `Policy` does. If it is stateful, only `step` works.

    Its results are in the environment's units, and its parameters in those of the file.
    """

    def __init__(self, architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
        super().__init__()
        self.architecture = architecture
        remembered = architecture.remembered_inputs + architecture.memory.units
        self.state_width = remembered + sum(decision_widths(architecture))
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
        if why := self.architecture.why_stateful:
            raise ValueError(f"this policy {why}, so call its step() and carry the state")
        return self.advance(observation)[0]

    def distribution(self, observation: Tensor) -> distributions.Distribution:
        """Over whole actions, so that its `log_prob` is that of `Policy`."""
        return over_actions(self.architecture, self(observation), self.action_log_std())

    def action_log_std(self) -> Tensor | None:
        """A Gaussian's, in the units of its mean."""
        if not self.architecture.gaussian:
            return None
        acting = self.architecture.acting
        if not acting.scales_outputs:
            return self.log_std
        return self.log_std + self.log_std.new_tensor(acting.reach).log()

    def step(
        self, observation: Tensor, state: Tensor | None = None, restart: Tensor | None = None
    ) -> tuple[distributions.Distribution, Tensor]:
        """One step of episodes: the distribution, and the state [..., state_width] for the next.

        Episodes begin if `state` is None, or where the mask `restart` [...] is true. Gradients
        flow through the state. If actions are held, the step draws them, with PyTorch's generator.
        """
        outputs, state = self.advance(observation, state, restart)
        return step_distribution(self.architecture, outputs, self.action_log_std(), state), state

    def advance(
        self,
        observation: Tensor,
        state: Tensor | None = None,
        restart: Tensor | None = None,
        noise: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """As `step`, with the outputs in place of the distribution.

        A policy that holds its actions decides them by `noise` [n, outputs], if that is given.
        """
        own, like = self.architecture, next(self.parameters())
        batch = batch_shape(own, tuple(observation.shape))
        before, fresh = flat_state(batch, self.state_width, state, restart, like)
        outputs, after = self._decide(as_rows(own, observation), before, fresh)
        if own.acting.holds:
            noise = draw_noise(own, outputs) if noise is None else noise
            action = action_from(own, outputs, self.action_log_std(), noise)
            decision = Decision(
                torch.full_like(outputs[:, :1], own.acting.hold - 1), outputs, action
            )
            after = keep_or_replace(own, before, fresh, torch.cat([after, *decision], dim=1))
            outputs = decision_in(own, after).outputs
        return outputs.reshape(*batch, own.outputs), after.reshape(*batch, self.state_width)

    def _decide(self, rows: Tensor, state: Tensor, fresh: Tensor) -> tuple[Tensor, Tensor]:
        """The network's outputs, and its memory afterwards."""
        own = self.architecture
        past = state[:, : own.remembered_inputs]
        recurrent = state[:, own.remembered_inputs : own.remembered_inputs + own.memory.units]

        choices = own.observation_choices
        x = functional.one_hot(rows[:, 0].long(), choices) if choices else rows
        x = self.observation(x.to(next(self.parameters()).dtype))
        if own.input_scale != 1 and not own.normalised:
            x = x * own.input_scale
        encoded = convolve(own, self.convolutions, x)
        if own.remembered_inputs:
            recalled, past = recall(own, rows, x, past, fresh)
            encoded = torch.cat([encoded, recalled], dim=1)
        if own.octaves:
            angles = torch.cat([x * 2**octave for octave in range(own.octaves)], dim=1)
            encoded = torch.cat([encoded, angles.sin(), angles.cos()], dim=1)
        if own.memory.units:
            recurrent = self.gru(encoded, recurrent.masked_fill(fresh[:, None], 0))
            encoded = torch.cat([encoded, recurrent], dim=1)

        activation = torch.relu if own.activation == "relu" else torch.tanh
        for i, layer in enumerate(self.layers):
            if i > 0 and own.layer_norm:
                encoded = functional.layer_norm(
                    encoded, [own.hidden[i - 1]], eps=LAYER_NORM_EPSILON
                )
            encoded = layer(activation(encoded) if i > 0 else encoded)
        if own.acting.scales_outputs:
            encoded = x.new_tensor(own.acting.centre) + x.new_tensor(own.acting.reach) * encoded
        return encoded, torch.cat([past, recurrent], dim=1)


def convolve(architecture: Architecture, convolutions: nn.ModuleList, x: Tensor) -> Tensor:
    """From flat images [n, observation_width] to flat maps, if the policy has convolutions."""
    if not architecture.image:
        return x
    (height, width, channels), planes = architecture.image, architecture.planes
    x = (
        x.reshape(-1, planes, height, width, channels // planes)
        .permute(0, 1, 4, 2, 3)
        .flatten(1, 2)
    )
    for convolution, stage in zip(convolutions, architecture.stages, strict=True):
        x = functional.max_pool2d(torch.relu(convolution(x)), stage.pool)
    # roam keeps the channels last, and flattens them so.
    return x.permute(0, 2, 3, 1).flatten(1)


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
