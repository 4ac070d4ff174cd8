"""A policy's distribution over actions, in PyTorch. It mirrors `distribution`."""

from collections.abc import Sequence

import torch
from torch import Tensor, distributions
from torch.nn import functional

from roam_rl.policy.acting import Acting
from roam_rl.policy.architecture import Architecture
from roam_rl.policy.distribution import SQUASHED_EDGE


def over_actions(
    architecture: Architecture, outputs: Tensor, log_std: Tensor | None
) -> distributions.Distribution:
    if log_std is not None and architecture.acting.squashed:
        return Squashed(architecture.acting, outputs, log_std)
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
        sample = outputs + log_std.exp() * noise
        return _squash(architecture.acting, sample) if architecture.acting.squashed else sample
    return _by_branch(architecture, outputs + noise).argmax(-1).to(outputs.dtype)


class Squashed(distributions.Distribution):
    """A Gaussian through tanh and the scaling. `entropy` is that of the Gaussian, as in roam."""

    has_rsample = True

    def __init__(self, acting: Acting, mean: Tensor, log_std: Tensor):
        self.acting = acting
        self.before: distributions.Distribution = distributions.Independent(
            distributions.Normal(mean, log_std.exp()), 1
        )
        super().__init__(self.before.batch_shape, self.before.event_shape, validate_args=False)

    def __repr__(self) -> str:
        return f"Squashed({self.before})"

    @property
    def mode(self) -> Tensor:
        """The action without noise."""
        return _squash(self.acting, self.before.mean)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return _squash(self.acting, self.before.rsample(torch.Size(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        exact = value.double()
        centre, reach = _scaling(self.acting, exact)
        unit = ((exact - centre) / reach).clamp(-SQUASHED_EDGE, SQUASHED_EDGE)
        log_slope = ((1 - unit**2) * reach).log().sum(-1)
        total: Tensor = self.before.log_prob(unit.atanh()) - log_slope
        return total.to(value.dtype)

    def entropy(self) -> Tensor:
        return self.before.entropy()


def _scaling(acting: Acting, like: Tensor) -> tuple[Tensor, Tensor]:
    return like.new_tensor(acting.centre or 0), like.new_tensor(acting.reach or 1)


def _squash(acting: Acting, sample: Tensor) -> Tensor:
    centre, reach = _scaling(acting, sample)
    return centre + reach * sample.tanh()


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
