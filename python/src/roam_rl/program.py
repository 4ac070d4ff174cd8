"""Finds and starts the `roam` program: the one inside the wheel, or else one on the path.

This needs the standard library alone, so that the `roam` command starts at once.
"""

import importlib.metadata
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, NoReturn

from roam_rl.errors import InstallationError

_NATIVE = Path(__file__).with_name("native")


class Program(NamedTuple):
    path: Path
    environment: Mapping[str, str]


def find_program() -> Program:
    """Raises InstallationError if there is none that can start."""
    environment = dict(os.environ)
    # Env servers then have this interpreter's packages, whether or not it is on the path.
    environment["ROAM_PYTHON"] = environment.get("ROAM_PYTHON") or sys.executable
    bundled = _NATIVE / "bin/roam"
    if not bundled.exists():
        found = shutil.which("roam")
        if found is None:
            raise InstallationError(
                "this roam_rl was installed without the roam program, and there is none on the "
                "PATH; add roam's folder to it, or uninstall roam-rl and install the wheel that "
                "./run wheel builds"
            )
        return Program(Path(found), environment)

    wanted = (_NATIVE / "torch-version").read_text().strip()
    folders = [str(_torch_libraries(wanted)), environment.get("LD_LIBRARY_PATH", "")]
    environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    program = Program(bundled, environment)
    _check_libraries(program, wanted)
    return program


def _advice(wanted: str) -> str:
    return f"run: {sys.executable} -m pip install 'torch=={wanted}.*'"


def _torch_libraries(wanted: str) -> Path:
    """LibTorch's binary interface changes with every minor version."""
    try:
        torch = importlib.metadata.distribution("torch")
    except importlib.metadata.PackageNotFoundError:
        raise InstallationError(
            f"this roam needs PyTorch {wanted}, which is not installed; {_advice(wanted)}"
        ) from None
    if torch.version.split(".")[:2] != wanted.split("."):
        raise InstallationError(
            f"this roam needs PyTorch {wanted}, but {torch.version} is installed; "
            f"{_advice(wanted)}, or uninstall roam-rl and install the wheel that "
            "./run wheel --torch MAJOR.MINOR builds for yours"
        )
    folder = Path(str(torch.locate_file("torch/lib")))
    library = folder / "libtorch_cpu.so"
    # conda's build links to libraries of its environment, which clash with those in the wheel.
    if not library.is_file() or library.resolve().parent != folder.resolve():
        raise InstallationError(
            f"this roam needs PyTorch as pip installs it, with its libraries in {folder}; "
            f"{_advice(wanted)} --force-reinstall"
        )
    return folder


def _check_libraries(program: Program, wanted: str) -> None:
    """With this variable, the loader only lists what it would load."""
    listed = subprocess.run(
        [program.path],
        env={**program.environment, "LD_TRACE_LOADED_OBJECTS": "1"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    lines = listed.stdout.splitlines()
    if missing := sorted({line.split()[0] for line in lines if line.endswith("=> not found")}):
        raise InstallationError(
            f"PyTorch is installed without {', '.join(missing)}; {_advice(wanted)}"
        )


def main() -> NoReturn:
    """The wheel's `roam` command. The program takes this process's place, and so its signals."""
    try:
        program = find_program()
    except InstallationError as error:
        print(f"roam: error: {error}", file=sys.stderr)
        sys.exit(2)
    # Python ignores these two, which the program would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(program.path, ["roam", *sys.argv[1:]], program.environment)
