"""The wheel, and the Python package alone, as a user installs them: ./run test python -m wheel

Each goes into a new virtual environment, and runs with the checkout and the cache hidden.
"""

import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from cluster_support import (
    ARM,
    C_LIBRARY,
    ROOT,
    SHORT,
    TINY,
    newest_glibc,
    policy,
    roam,
    run,
    sets,
    without,
)

pytestmark = pytest.mark.wheel

HOUR = 3600
SLOPE = ["train", "slope-fast", "--epochs=2", *sets(TINY)]
PENDULUM = ["--epochs=2", *sets([*SHORT, "algorithm.k=4"])]
FROM_PYTHON = """
import json, sys, gymnasium, roam_rl
def settings(words):
    return {key: json.loads(value) for key, value in (word.split("=") for word in words)}
tiny, short = map(settings, json.loads(sys.argv[1]))
roam_rl.train("slope-fast", epochs=2, settings=tiny, out="slope")
run = roam_rl.train(lambda: gymnasium.make("Pendulum-v1"), epochs=2, settings=short, out="pendulum")
print(len(run.metrics), list(run.evaluate(episodes=5, horizon=20)["envs"]))
"""


@pytest.fixture(scope="module")
def wheel():
    return Path(run(ROOT / "run", "wheel", timeout=HOUR).stdout.strip())


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    yield folder
    shutil.rmtree(folder)  # PyTorch takes gigabytes.


@pytest.fixture(scope="module")
def python(top):
    """An interpreter that is still there once the cache is hidden."""
    create = ["micromamba", "create", "--yes", "--override-channels", "--channel=conda-forge"]
    run(*create, "--prefix", top / "python", "python=3.12", timeout=HOUR)
    return top / "python/bin/python"


def new_environment(python, folder, *packages):
    run(python, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--no-compile", *packages, timeout=HOUR)
    return folder / "bin"


@pytest.fixture(scope="module")
def installed(top, python, wheel):
    return new_environment(python, top / "my env", wheel)


@pytest.fixture
def apart(tmp_path):
    """Runs a command in `tmp_path`, where it sees neither the checkout nor the cache."""
    environment = Path((roam().parent / ".configured").read_text().split()[-1])

    def call(*command, variables=None, **options):
        variables = {"HOME": str(tmp_path)} | (variables or {})
        hidden = [ROOT, environment.parents[1]]
        return without(hidden, *command, cwd=tmp_path, variables=variables, **options)

    return call


def test_it_is_small_and_for_manylinux_2_28(wheel, tmp_path):
    assert re.fullmatch(r"roam_rl-[\d.]+-py3-none-manylinux_2_28_x86_64\.whl", wheel.name)
    assert wheel.stat().st_size <= 50_000_000
    zipfile.ZipFile(wheel).extractall(tmp_path)
    native = tmp_path / "roam_rl/native"
    assert newest_glibc([native / "bin/roam", *native.rglob("*.so*")]) <= (2, 28)


def test_every_third_party_has_its_licence(wheel):
    notices = zipfile.Path(wheel, "roam_rl/native/share/doc/roam/third-party/")
    listed = {line.split()[0] for line in (notices / "packages.txt").read_text().splitlines()}
    assert {"freetype", "libfaiss", "libgrpc", "libmujoco", "libstdcxx", "plotly"} <= listed
    assert [name for name in listed if not (notices / f"{name}/").exists()] == []


def test_it_trains_from_the_shell_and_from_python(installed, apart, tmp_path):
    shutil.copy(ROOT / "examples/gymnasium/pendulum.yaml", tmp_path)
    apart(installed / "roam", *SLOPE, "--actors=1")
    apart(installed / "roam", "train", "pendulum.yaml", *PENDULUM)
    apart(installed / "roam", "report", "runs/slope-fast-0")
    assert (tmp_path / "runs/pendulum-0/heatmap.png").exists()

    done = apart(installed / "python", "-c", FROM_PYTHON, json.dumps([TINY, SHORT]))
    assert done.stdout == "2 ['default']\n"
    assert policy(tmp_path / "slope") == policy(tmp_path / "runs/slope-fast-0")


def test_faiss_and_mujoco_need_nothing_of_the_system(installed, apart, tmp_path):
    (tmp_path / "arm.xml").write_text(ARM)
    (tmp_path / "arm.yaml").write_text("env: {type: mjcf, model: arm.xml, features: [elbow]}")
    traced = ["env", "LD_DEBUG=files", f"LD_DEBUG_OUTPUT={tmp_path}/loaded", installed / "roam"]
    for backend in ("faiss", "kd-tree"):
        chosen = [f"--out={backend}", f"--set=algorithm.neighbours={backend}"]
        apart(*traced, *SLOPE, *chosen)
    assert policy(tmp_path / "faiss") == policy(tmp_path / "kd-tree")
    apart(*traced, "train", "arm.yaml", *PENDULUM)

    log = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    loaded = {Path(path).resolve() for path in re.findall(r"calling init: (.+)", log)}
    foreign = {path.name for path in loaded if installed.parents[1] not in path.parents}
    assert [name for name in foreign if not C_LIBRARY.fullmatch(name)] == []
    assert "libactuator.so" in {path.name for path in loaded}


def test_it_takes_cuda_from_pytorch(installed, apart):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = apart(installed / "roam", *SLOPE, "--set=device=cuda", variables=hidden, check=False)
    # Only LibTorch's CUDA half can say so.
    assert (done.returncode, "CUDA finds no GPU" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("version", "libraries", "complaint"),
    [
        (None, [], "which is not installed"),
        ("1.13.1", [], "but 1.13.1 is installed"),
        ("right", [], "as pip installs it"),
        ("right", ["libtorch_cpu.so"], "installed without libc10.so"),
    ],
)
def test_a_wrong_torch_gets_a_message(
    python, wheel, installed, tmp_path, version, libraries, complaint
):
    folder = new_environment(python, tmp_path / "env", "--no-deps", wheel)
    (packages,), (real,) = (each.parent.glob("lib/*/site-packages") for each in (folder, installed))
    if version == "right":
        version = (packages / "roam_rl/native/torch-version").read_text().strip() + ".0"
    if version:
        (packages / f"torch-{version}.dist-info").mkdir()
        (packages / f"torch-{version}.dist-info/METADATA").write_text(
            f"Name: torch\nVersion: {version}\n"
        )
        (packages / "torch/lib").mkdir(parents=True)
    for name in libraries:
        (packages / "torch/lib" / name).hardlink_to(real / "torch/lib" / name)
    done = run(folder / "roam", "list", check=False, env={"PATH": os.defpath})
    assert done.returncode == 2
    assert re.fullmatch(rf"roam: error: .*{complaint}.* pip install 'torch==.*\n", done.stderr)


def test_the_gpu_check_needs_only_pytorch_and_numpy(top, python, wheel, installed, apart, tmp_path):
    (packages,) = installed.parent.glob("lib/*/site-packages")
    (tmp_path / "only").mkdir()
    for pattern in ("numpy*", "nvidia", "torch", "torch-*"):
        for path in packages.glob(pattern):
            (tmp_path / "only" / path.name).symlink_to(path)
    command = [python, shutil.copy(ROOT / "bench/gpu_check.py", tmp_path), shutil.copy(wheel, top)]
    variables = {"PYTHONPATH": str(tmp_path / "only"), "CUDA_VISIBLE_DEVICES": ""}

    without_gpu = apart(*command, variables=variables, check=False)
    assert (without_gpu.returncode, "CUDA finds no GPU" in without_gpu.stdout) == (1, True)
    table = apart(*command, "cpu", variables=variables, timeout=HOUR).stdout
    print(table)
    assert table.endswith(" passed, 0 failed\n")

    # A device that steps a fifth too far must not pass.
    wrong = "g.DEVICES['cpu'] += ' algorithm.learning_rate=1.2e-4'; del g.CASES[1:]; g.main()"
    script = [python, "-c", f"import gpu_check as g; {wrong}", command[-1], "cpu"]
    assert "FAILED: the update is" in apart(*script, variables=variables).stdout

    refusal = run(roam(), "train", "slope", "--set=algorithm.name=zzz", check=False).stderr
    algorithms = set(re.findall(r"[\w-]+", refusal.split("one of")[1].split(", got")[0]))
    assert {"alpha-mepol", "apt"} <= algorithms <= set(re.findall(r"^[\w-]+", table, re.M))


def test_the_git_url_needs_no_compiler_and_finds_roam_on_the_path(python, tmp_path):
    run(python, "-m", "venv", tmp_path / "env")
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/git").symlink_to(shutil.which("git"))
    only_git = os.environ | {"PATH": str(tmp_path / "tools")}
    inside = tmp_path / "env/bin/python"
    url = f"git+{ROOT.as_uri()}#subdirectory=python"
    run(inside, "-m", "pip", "install", url, env=only_git, timeout=HOUR)
    assert not inside.with_name("roam").exists()

    script = "import roam_rl; print(roam_rl.train('slope-fast', epochs=0).metrics)"
    lost = run(inside, "-c", script, cwd=tmp_path, env=only_git, check=False)
    assert "InstallationError: this roam_rl was installed without the roam program" in lost.stderr
    (tmp_path / "tools/roam").symlink_to(roam())
    assert run(inside, "-c", script, cwd=tmp_path, env=only_git).stdout == "[]\n"
