"""Converts what `roam collect` wrote to a Minari dataset. Needs the extra `roam-rl[minari]`."""

from roam_rl.minari.conversion import convert

__all__ = ["convert"]
