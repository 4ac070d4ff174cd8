"""What the measurements share: a folder of runs, and episodes from them."""

import importlib.util
import json
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import roam_rl

Figures = dict[str, Any]


@dataclass(frozen=True)
class Trainer:
    folder: Path
    seed: int

    def run(self, name: str, command: str, config: Figures | str | Path, *flags: object) -> Path:
        """Runs `roam train` or `roam finetune`, and keeps its log and seconds beside the run."""
        out = self.folder / f"{name.replace('/', '-')}-{self.seed}"
        self.folder.mkdir(parents=True, exist_ok=True)
        if isinstance(config, dict):
            file = Path(f"{out}.yaml")
            file.write_text(json.dumps(config))
            config = file
        if not Path(f"{out}.seconds").exists():
            shutil.rmtree(out, ignore_errors=True)
            start = time.monotonic()
            with Path(f"{out}.log").open("w") as log:
                words = ["roam", command, config, "--seed", self.seed, "--out", out, *flags]
                subprocess.run([*map(str, words)], stdout=log, stderr=log, check=True)
            Path(f"{out}.seconds").write_text(f"{time.monotonic() - start:.0f}")
        return out


def seconds(run: Path) -> int:
    return int(Path(f"{run}.seconds").read_text())


def episodes(run: Path, count: int, *flags: str) -> roam_rl.Dataset:
    out = Path(f"{run}.episodes")
    shutil.rmtree(out, ignore_errors=True)
    words = ["roam", "collect", run, "--episodes", count, "--out", out, *flags]
    subprocess.run([*map(str, words)], capture_output=True, check=True)
    return roam_rl.load_dataset(out)


def packaged_file(package: str, path: str) -> Path:
    """Importing the package would need all that it depends on."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise SystemExit(f"the model is in the package {package}, which is not installed")
    return Path(spec.origin).parent / path
