"""`roam train` and `roam finetune` as functions."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from roam_rl.training.config import Config, assignments, config_argument
from roam_rl.training.process import flags, json_lines
from roam_rl.training.run import Run

Folder = str | os.PathLike[str]
OnEpoch = Callable[[dict[str, Any]], object]

# The metrics that the progress bar shows, where an epoch has them.
_SHOWN = {"entropy_mean": "entropy", "entropy_cvar": "CVaR", "average_return": "return"}


def train(
    config: Config,
    *,
    steps: int | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    out: Folder | None = None,
    settings: Mapping[str, Any] | None = None,
    on_epoch: OnEpoch | None = None,
    progress: bool = True,
    trust: bool = False,
) -> Run:
    """Pre-trains an exploration policy, or resumes the run that `out` holds.

    `config` is a Gymnasium id, a MuJoCo model, a preset's name, a YAML file, a dict with a file's
    keys, a function that returns a Gymnasium environment, or a run to go on with. The budget is
    either `steps` of the environment or `epochs`. `settings` changes any key, as in
    `{"algorithm.alpha": 1}`. `on_epoch` gets each new epoch's metrics, and training waits for it.
    `trust` lets someone else's run import the Python that it names.

    Raises InputError or RunError with roam's message. An interrupt, or an exception in `on_epoch`,
    stops the run and is raised again; the same call then resumes.
    """
    if isinstance(config, os.PathLike) or (isinstance(config, str) and os.sep in config):
        stored = Path(config, "config.yaml").expanduser()
        if stored.is_file():
            config, out = stored, out or stored.parent
    arguments = flags(steps=steps, epochs=epochs, seed=seed, out=_path(out), trust=trust)
    return _follow(["train", *assignments(settings or {}), *arguments], config, on_epoch, progress)


def finetune(
    config: Config,
    *,
    task: str | None = None,
    init: Folder | None = None,
    data: Folder | None = None,
    steps: int | None = None,
    iterations: int | None = None,
    seed: int | None = None,
    out: Folder | None = None,
    settings: Mapping[str, Any] | None = None,
    on_epoch: OnEpoch | None = None,
    progress: bool = True,
    trust: bool = False,
) -> Run:
    """Trains a policy on a task. The other arguments and the errors are those of `train`.

    `config` may also be a pre-trained run, which stands for its config and its policy. With any
    other, `init` names the run to start from; without one, training starts from scratch.
    `data` is a dataset to learn from too, and with `steps=0` from it alone.
    """
    arguments = flags(
        task=task,
        init=_path(init),
        data=_path(data),
        steps=steps,
        iterations=iterations,
        seed=seed,
        out=_path(out),
        trust=trust,
    )
    words = ["finetune", *assignments(settings or {}), *arguments]
    return _follow(words, config, on_epoch, progress)


def _path(folder: Folder | None) -> str | None:
    return None if folder is None else str(Path(folder).expanduser())


def _follow(words: list[str], config: Config, on_epoch: OnEpoch | None, progress: bool) -> Run:
    with (
        config_argument(config) as name,
        json_lines([*words, "--json", "--", name], lockstep=on_epoch is not None) as lines,
    ):
        for start in lines:  # There is none if roam fails at once, and one otherwise.
            folder = Path(start["run"]).absolute()
            with tqdm(
                desc=folder.name,
                initial=start["epochs_done"],
                total=max(start["epochs"], start["epochs_done"]),
                unit="epoch",
                disable=not progress,
            ) as bar:
                for metrics in lines:
                    shown = {label: metrics[key] for key, label in _SHOWN.items() if key in metrics}
                    bar.set_postfix(shown, refresh=False)
                    bar.update()
                    if on_epoch is not None:
                        on_epoch(metrics)
    return Run(folder)
