import os
import subprocess
import sys
from pathlib import Path

import pytest
from env_client import PATIENCE_SECONDS, ROOT, Server
from own_runs import own_runs


@pytest.fixture(scope="session")
def toys():
    """One server for most tests, which shows too that it survives all they do to it."""
    with Server("toy_envs:make") as server:
        yield server


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("ROAM_BUILD_DIR", ROOT / "build/cpu"))


@pytest.fixture(scope="session")
def roam(build_dir):
    """Runs the real command, which must exit with `code`."""

    def run(*arguments, code=0):
        result = subprocess.run(
            [build_dir / "roam", *map(str, arguments)],
            env=os.environ | {"ROAM_PYTHON": sys.executable},
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE_SECONDS,
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def user(build_dir, tmp_path, monkeypatch):
    """Someone with an empty home and working folder, and `roam` on the path."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("PATH", str(build_dir), prepend=os.pathsep)
    monkeypatch.delenv("ROAM_PYTHON", raising=False)
    for name in ("XDG_DATA_HOME", "XDG_STATE_HOME", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "home" / name))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def own(roam, tmp_path):
    return own_runs(roam, tmp_path)
