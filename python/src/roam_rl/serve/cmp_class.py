"""The class of CMPs: weighted entries, their ranges split into bins as by roam's own servers."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from roam_rl.proto import spec_pb2
from roam_rl.serve.kwargs import read_kwargs
from roam_rl.serve.settings import Section, to_number
from roam_rl.serve.source import Source

_MAX_CMPS = 100_000


@dataclass(frozen=True)
class Entry:
    """One item of `env.cmps`."""

    key: str
    name: str
    shared_kwargs: dict[str, Any]
    own_kwargs: dict[str, Any]
    ranges: dict[str, tuple[float, float]]

    def kwargs(self, parameters: Sequence[float]) -> dict[str, Any]:
        drawn = dict(zip(self.ranges, parameters, strict=True))
        return self.shared_kwargs | self.own_kwargs | drawn

    def extremes(self) -> list[tuple[float, ...]]:
        """The lowest parameters, and the highest if they differ."""
        ends = (tuple(span[end] for span in self.ranges.values()) for end in (0, 1))
        return list(dict.fromkeys(ends))


@dataclass(frozen=True)
class CmpClass:
    entries: list[Entry]
    cmps: list[spec_pb2.Cmp]
    entry_of_cmp: list[Entry]


def read_cmp_class(env: Section, source: Source) -> CmpClass:
    shared_kwargs = read_kwargs(env, source)
    sections = env.sections("cmps", ("name", "weight", "kwargs", "ranges", "bins"))
    result = CmpClass([], [], [])
    names: set[str] = set()
    for index, section in enumerate(sections):
        name = section.text("name", "default" if len(sections) == 1 else f"cmp-{index}")
        weight = section.read("weight", 1.0, "a number of at least 0", _to_weight)
        own_kwargs = read_kwargs(section, source)
        entry = Entry(section.key, name, shared_kwargs, own_kwargs, _read_ranges(section))
        bins = section.count("bins", 2, most=_MAX_CMPS)
        ranged = sum(low < high for low, high in entry.ranges.values())
        if len(result.cmps) + bins**ranged > _MAX_CMPS:
            section.reject("bins", f"expected at most {_MAX_CMPS} CMPs and bins in all")
        if name in names:
            section.reject("name", f"expected a unique name, got {name!r} again")

        result.entries.append(entry)
        for cmp in _split_into_bins(entry, weight, bins):
            if cmp.name in names:
                section.reject("bins", f"two bins are both called {cmp.name!r}; expected fewer")
            names.add(cmp.name)
            result.cmps.append(cmp)
            result.entry_of_cmp.append(entry)
        names.add(name)
    if not 0 < sum(cmp.weight for cmp in result.cmps) < math.inf:
        env.reject("cmps", "expected at least one CMP with a weight above 0, and a finite sum")
    return result


def _to_weight(value: object) -> float | None:
    number = to_number(value)
    return number if number is not None and number >= 0 else None


def _read_ranges(entry: Section) -> dict[str, tuple[float, float]]:
    ranges = entry.section("ranges")
    for name in ranges.given:
        if name in entry.resolved["kwargs"]:
            ranges.reject(name, "also set in this CMP's kwargs; expected it once")
    return {name: ranges.interval(name) for name in ranges.given}


def _split_into_bins(entry: Entry, weight: float, bins: int) -> Iterator[spec_pb2.Cmp]:
    def parts(low: float, high: float) -> list[tuple[float, float]]:
        count = bins if low < high else 1
        return list(itertools.pairwise(_lerp(low, high, i / count) for i in range(count + 1)))

    for chosen in itertools.product(*itertools.starmap(parts, entry.ranges.values())):
        cmp = spec_pb2.Cmp(name=entry.name, weight=weight)
        for (name, whole), (low, high) in zip(entry.ranges.items(), chosen, strict=True):
            cmp.parameters.add(name=name, range=spec_pb2.Interval(low=low, high=high))
            if bins > 1 and whole[0] < whole[1]:
                cmp.name += f" {name}={low:g}..{high:g}"
                cmp.weight /= bins
        yield cmp


def _lerp(low: float, high: float, share: float) -> float:
    """Exact at both ends, and at 0 in the middle of a symmetric range."""
    if low <= 0 <= high or share == 1:
        return share * high + (1 - share) * low
    return min(low + share * (high - low), high)
