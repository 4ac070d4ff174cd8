"""Gymnasium's spaces as the rows of float32 that roam exchanges and its policies act on."""

from roam_rl.spaces.actions import ActionLayout
from roam_rl.spaces.observations import ObservationLayout
from roam_rl.spaces.values import SpaceError

__all__ = ["ActionLayout", "ObservationLayout", "SpaceError"]
