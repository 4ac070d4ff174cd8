"""A policy as a PyTorch module."""

from collections.abc import Mapping

import torch
from torch import Tensor, distributions, nn
from torch.nn import functional

from roam_rl.arrays import Floats
from roam_rl.policy.architecture import Architecture


class TorchPolicy(nn.Module):
    """Takes observations in the shapes that `Policy` does."""

    def __init__(self, architecture: Architecture, tensors: Mapping[str, Floats]) -> None:
        super().__init__()
        self.architecture = architecture
        # On the meta device, initialising the layers leaves the user's random stream alone.
        self.convolutions = nn.ModuleList()
        for i, stage in enumerate(architecture.stages):
            channels = tensors[f"convolutions.{i}.weight"].shape[1]
            self.convolutions.append(
                nn.Conv2d(channels, stage.filters, stage.kernel, stage.stride, device="meta")
            )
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
        x = observation
        if choices := self.architecture.observation_choices:
            x = functional.one_hot(x.long(), choices)
        x = x.to(next(self.parameters()).dtype)
        if self.architecture.image:
            x = self._convolve(x)
        activation = torch.relu if self.architecture.activation == "relu" else torch.tanh
        for i, layer in enumerate(self.layers):
            x = layer(activation(x) if i > 0 else x)
        return x

    def distribution(self, observation: Tensor) -> distributions.Distribution:
        """Over whole actions, so that its `log_prob` is that of `Policy`."""
        outputs = self(observation)
        if self.architecture.gaussian:
            return distributions.Independent(distributions.Normal(outputs, self.log_std.exp()), 1)
        return distributions.Categorical(logits=outputs)

    def _convolve(self, x: Tensor) -> Tensor:
        image = self.architecture.image
        batch = x.shape[:-3] if x.shape[-3:] == image else x.shape[:-1]
        x = x.reshape(batch.numel(), *image).permute(0, 3, 1, 2)
        for convolution, stage in zip(self.convolutions, self.architecture.stages, strict=True):
            x = functional.max_pool2d(torch.relu(convolution(x)), stage.pool)
        # roam keeps the channels last, and flattens them so.
        x = x.permute(0, 2, 3, 1).flatten(1)
        return x.reshape(*batch, x.shape[1])
