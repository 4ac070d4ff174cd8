"""Runs `roam tabular`."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).parents[2] / "examples" / "tabular"


def command(*words: object) -> list[str]:
    return [str(Path(os.environ["ROAM_BUILD_DIR"], "roam").absolute()), *map(str, words)]


def roam(*words: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command(*words), capture_output=True, text=True, timeout=300, cwd=cwd)


def answer(*words: object) -> Any:
    result = roam("tabular", *words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*words: object) -> str:
    result = roam("tabular", *words)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr
