"""A policy's distribution over actions, in PyTorch. It mirrors `distribution`."""

from collections.abc import Sequence

import torch
from torch import Tensor, distributions
from torch.nn import functional

from roam_rl.policy.architecture import Architecture


def over_actions(
    architecture: Architecture, outputs: Tensor, log_std: Tensor | None
) -> distributions.Distribution:
    if log_std is not None:
        return distributions.Independent(distributions.Normal(outputs, log_std.exp()), 1)
    if not architecture.acting.branches:
        return distributions.Categorical(logits=outputs)
    logits = _by_branch(architecture, outputs)
    return distributions.Independent(distributions.Categorical(logits=logits), 1)


def draw_noise(architecture: Architecture, outputs: Tensor) -> Tensor:
    """Standard normal, or standard Gumbel for choices."""
    if architecture.gaussian:
        return torch.randn_like(outputs)
    return -(-torch.rand_like(outputs).log()).log()


def action_from(
    architecture: Architecture, outputs: Tensor, log_std: Tensor | None, noise: Tensor
) -> Tensor:
    """The action [n, action_width] that this noise stands for, with indices as floats."""
    if log_std is not None:
        return outputs + log_std.exp() * noise
    return _by_branch(architecture, outputs + noise).argmax(-1).to(outputs.dtype)


class Held(distributions.Distribution):
    """A step whose `action` is already drawn. Only where it is `deciding` [...] is that chance."""

    def __init__(self, decision: distributions.Distribution, action: Tensor, deciding: Tensor):
        super().__init__(decision.batch_shape, decision.event_shape, validate_args=False)
        self.decision, self.action, self.deciding = decision, action, deciding
        self.has_rsample = decision.has_rsample

    def __repr__(self) -> str:
        return f"Held({self.decision})"

    @property
    def mean(self) -> Tensor:
        return self.decision.mean

    @property
    def mode(self) -> Tensor:
        return self.decision.mode

    @property
    def variance(self) -> Tensor:
        return self.decision.variance

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        if sample_shape:
            raise ValueError("a step has one held action; for more, sample from its `decision`")
        return self.action.clone()

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.rsample(sample_shape).detach()

    def log_prob(self, value: Tensor) -> Tensor:
        return torch.where(self.deciding, self.decision.log_prob(value), 0)

    def entropy(self) -> Tensor:
        return torch.where(self.deciding, self.decision.entropy(), 0)


def _by_branch(architecture: Architecture, logits: Tensor) -> Tensor:
    """[..., branches, the most choices of any], filled up with choices that are never taken."""
    sizes = architecture.acting.branches or (architecture.outputs,)
    never = torch.finfo(logits.dtype).min
    parts = torch.split(logits, list(sizes), dim=-1)
    padded = [functional.pad(each, (0, max(sizes) - each.shape[-1]), value=never) for each in parts]
    return torch.stack(padded, dim=-2)
