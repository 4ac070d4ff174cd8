"""What a policy remembers of its episode, as its file's metadata gives it."""

from dataclasses import dataclass
from typing import NamedTuple

from roam_rl.policy import fields

KEYS = ("memory", "window", "traces", "gru")


class Grid(NamedTuple):
    """Cuts some axes of an observation into equal bins. Values outside go to the outermost."""

    axes: tuple[int, ...]
    bins: int
    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def cells(self) -> int:
        return int(self.bins ** len(self.axes))


@dataclass(frozen=True)
class Memory:
    """Only the fields of its kind are set."""

    kind: str = "none"  # Or window, traces or gru.
    window: int = 0  # Earlier observations.
    decays: tuple[float, ...] = ()  # One for each trace.
    over_cells: bool = False  # Traces of visits to cells, rather than of the observation.
    grid: Grid | None = None  # None for a discrete observation, whose states are the cells.
    units: int = 0  # Of the GRU.

    @classmethod
    def read(cls, architecture: fields.Section, width: int, discrete: bool) -> "Memory":
        kind = fields.choice(architecture, "memory", ("none", "window", "traces", "gru"))
        if kind == "window":
            return cls(kind, window=fields.count(architecture, "window"))
        if kind == "gru":
            return cls(kind, units=fields.count(architecture, "gru"))
        if kind == "none":
            return cls()
        keys = ("decays", "over", *(() if discrete else Grid._fields))
        traces = fields.section(architecture.get("traces"), "section traces", keys)
        decays = fields.numbers(traces, "decays")
        if not all(0 <= decay <= 1 for decay in decays):
            raise fields.bad(traces, "decays", "numbers from 0 to 1")
        over_cells = fields.choice(traces, "over", ("observation", "cells")) == "cells"
        grid = _grid(traces, width) if over_cells and not discrete else None
        return cls(kind, decays=decays, over_cells=over_cells, grid=grid)

    def added_inputs(self, observed: int) -> int:
        """What a window or traces add to an observation that enters as `observed` numbers."""
        return (self.window + len(self.decays)) * (self.grid.cells if self.grid else observed)


def _grid(traces: fields.Section, width: int) -> Grid:
    axes = traces.get("axes")
    if not isinstance(axes, list) or not all(type(i) is int and 0 <= i < width for i in axes):
        raise fields.bad(traces, "axes", f"a list of whole numbers from 0 to {width - 1}")
    low, high = fields.numbers(traces, "low"), fields.numbers(traces, "high")
    if len(low) != len(axes):
        raise fields.bad(traces, "low", "one number for each axis")
    if len(high) != len(axes) or any(a >= b for a, b in zip(low, high, strict=True)):
        raise fields.bad(traces, "high", "one number for each axis, above its low")
    return Grid(tuple(axes), fields.count(traces, "bins"), low, high)
