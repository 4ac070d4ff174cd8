"""From observations to a network's inputs, in PyTorch. It mirrors `inputs`."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from roam_rl.arrays import Floats
from roam_rl.policy.architecture import NORMALISED_LIMIT, Architecture
from roam_rl.policy.memory import Grid


class Normaliser(nn.Module):
    mean: Tensor
    scale: Tensor
    low: Tensor | None
    high: Tensor | None

    def __init__(self, tensors: Mapping[str, Floats]) -> None:
        super().__init__()
        for name in ("mean", "scale", "low", "high"):
            values = tensors.get(f"observation.{name}")
            self.register_buffer(name, None if values is None else torch.tensor(values))

    def forward(self, x: Tensor) -> Tensor:
        if self.low is not None:
            x = x.clamp(self.low, self.high)
        return ((x - self.mean) * self.scale).clamp(-NORMALISED_LIMIT, NORMALISED_LIMIT)


def as_rows(architecture: Architecture, observation: Tensor) -> Tensor:
    """[n, observation_width], measured from the origin."""
    rows = observation.reshape(-1, architecture.observation_width)
    if not architecture.origin:
        return rows
    # As a buffer, the origin would be rounded by the module's float().
    return rows.double() - torch.tensor(architecture.origin, dtype=torch.double, device=rows.device)


def recall(
    architecture: Architecture, rows: Tensor, x: Tensor, past: Tensor, fresh: Tensor
) -> tuple[Tensor, Tensor]:
    """The window or traces for this step, and the next step's `past`: [n, remembered_inputs].

    `rows` are what `as_rows` gives, and `x` their encoding. Episodes begin where `fresh` [n] is.
    """
    memory = architecture.memory
    past = torch.unflatten(past, 1, (memory.window or len(memory.decays), -1))
    decays, fresh, now = x.new_tensor(memory.decays)[:, None], fresh[:, None, None], x[:, None]
    if memory.over_cells:
        visit = _visit(rows, memory.grid).to(x.dtype)[:, None] if memory.grid else now
        past = decays * past.masked_fill(fresh, 0) + visit
        return past.log1p().flatten(1), past.flatten(1)
    recalled = torch.where(fresh, now, past)
    if memory.window:
        past = torch.cat([now, recalled[:, :-1]], dim=1)
    else:
        past = decays * recalled + (1 - decays) * now
    return recalled.flatten(1), past.flatten(1)


def _visit(rows: Tensor, grid: Grid) -> Tensor:
    cell = torch.zeros_like(rows[:, 0], dtype=torch.long)
    for axis, low, high in zip(grid.axes, grid.low, grid.high, strict=True):
        # As in roam, the observation is float32 and the arithmetic float64.
        place = (rows[:, axis].float().double() - low) / (high - low) * grid.bins
        cell = cell * grid.bins + place.floor().clamp(0, grid.bins - 1).long()
    return functional.one_hot(cell, grid.cells)
