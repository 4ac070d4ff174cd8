"""Streams a dataset's episodes into Minari's storage."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from roam_rl.dataset import Dataset, Space, Trajectory, load_dataset

if TYPE_CHECKING:
    from minari import MinariDataset


def convert(folder: str | os.PathLike[str], dataset_id: str) -> "MinariDataset":
    """Adds the dataset to Minari's local ones, under an id such as `roam/slope-v0`.

    Raises what `load_dataset` does, ValueError on a malformed id, FileExistsError on one that is
    taken, and ImportError without Minari. The id is used up only once the dataset is whole.
    """
    try:
        import minari
        from minari import namespace as namespaces
        from minari.storage import get_dataset_path
    except ImportError as error:
        raise ImportError(f"{error}; install roam-rl with its extra, roam-rl[minari]") from error

    namespace = _namespace_of(dataset_id)
    dataset = load_dataset(folder)
    target = get_dataset_path(dataset_id)
    if target.exists():
        raise FileExistsError(f"Minari already has {dataset_id}, in {target}; choose another id")
    # Minari does not list a folder whose name starts with a dot.
    with tempfile.TemporaryDirectory(prefix=".roam-", dir=get_dataset_path()) as scratch:
        whole = Path(scratch, "dataset")
        whole.mkdir()
        _store(dataset, dataset_id, whole / "data")
        if namespace and namespace not in namespaces.list_local_namespaces():
            namespaces.create_namespace(namespace)
        whole.rename(target)
    return minari.load_dataset(dataset_id)


def _namespace_of(dataset_id: str) -> str | None:
    from minari.dataset.minari_dataset import parse_dataset_id

    try:
        namespace: str | None = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):  # The latter without a version.
        raise ValueError(
            f"the id is {dataset_id!r}; expected NAME-vN or NAMESPACE/NAME-vN, as in roam/slope-v0"
        ) from None
    return namespace


def _store(dataset: Dataset, dataset_id: str, path: Path) -> None:
    import minari
    from minari.dataset.minari_storage import MinariStorage

    storage = MinariStorage.new(
        path, _to_gymnasium(dataset.observation_space), _to_gymnasium(dataset.action_space)
    )
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "minari_version": minari.__version__,
            "algorithm_name": "roam",
            "description": f"Episodes of the run {dataset.run}",
            "roam": {
                "run": dataset.run,
                "seed": dataset.seed,
                "horizon": dataset.horizon,
                "env": dataset.spec.get("settings"),
                "features": dataset.features,
                "cmps": [{"name": name, "parameters": each} for name, each in dataset.cmps.items()],
            },
        }
    )
    storage.update_episodes(map(_to_buffer, dataset))


def _to_gymnasium(space: Space) -> spaces.Space[Any]:
    if space.choices:
        return spaces.Discrete(space.choices)
    if space.counts is not None:
        return spaces.MultiDiscrete(space.counts)
    return spaces.Box(space.low, space.high, dtype=space.low.dtype.type)


def _to_buffer(episode: Trajectory) -> Any:
    from minari.data_collector import EpisodeBuffer

    steps = len(episode.actions)
    last = np.arange(steps) == steps - 1
    return EpisodeBuffer(
        observations=episode.observations,
        actions=episode.actions,
        rewards=np.zeros(steps) if episode.rewards is None else episode.rewards,
        terminations=last & episode.terminated,
        truncations=last & (not episode.terminated),
        # Minari expects every info to have a row for each observation.
        infos={
            "features": episode.features,
            "cmp": np.full(steps + 1, episode.cmp),
            "cmp_parameters": np.tile(episode.cmp_parameters, (steps + 1, 1)),
        },
    )
