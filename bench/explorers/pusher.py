"""Whether Pusher's arm moves the object, once that and the fingertip are the features."""

from collections.abc import Iterator

import numpy as np
from runs import Figures, Trainer, episodes, seconds

FINGERTIP, OBJECT = [14, 15, 16], [17, 18, 19]


def measure(trainer: Trainer) -> Iterator[Figures]:
    config = {"env": {"type": "gymnasium", "id": "Pusher-v5", "features": FINGERTIP + OBJECT}}
    figures: Figures = {}
    for name, steps in (("untrained", 0), ("trained", 1_000_000)):
        run = trainer.run(f"pusher-{name}", "train", config, "--steps", steps)
        paths = np.array([episode.observations[:, OBJECT[:2]] for episode in episodes(run, 100)])
        moved = np.linalg.norm(paths - paths[:, :1], axis=2).max(axis=1)
        figures[name] = {f"over_{cm}_cm": float(np.mean(moved > cm / 100)) for cm in (1, 5)}
    yield figures | {"seconds": seconds(run)}
