"""A clone, an installed copy and the package each train elsewhere: ./run test python -m package

They are made from the last commit, not from the working tree.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from cluster_support import ARM, C_LIBRARY, ROOT, SHORT, TINY, policy, run, sets, without

pytestmark = pytest.mark.package

HOUR = 3600
SLOPE = ["train", "slope", "--epochs=2", *sets(TINY)]


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    yield folder
    shutil.rmtree(folder)  # Over a gigabyte.


@pytest.fixture(scope="module")
def clone(top):
    run("git", "clone", ROOT.as_uri(), top / "clone")
    return top / "clone"


@pytest.fixture(scope="module")
def expected(top, clone):
    """What the clone trains, on its first use."""
    (top / "work").mkdir()
    run(clone / "run", *SLOPE, cwd=top / "work", timeout=HOUR)
    return policy(top / "work/runs/slope-0")


@pytest.fixture(scope="module")
def hidden(clone, expected):
    """The checkouts, and the cache that the build used."""
    environment = Path((clone / "build/cpu/.configured").read_text().split()[-1])
    return [clone, ROOT, environment.parents[1]]


@pytest.fixture(scope="module")
def package(top, clone):
    run(clone / "run", "package", timeout=HOUR)
    (archive,) = clone.glob("build/cpu/roam-*.tar.gz")
    run("sha256sum", "--check", f"{archive.name}.sha256", cwd=archive.parent)
    place = top / "some where"
    place.mkdir()
    run("tar", "-xf", archive, "-C", place)
    (folder,) = place.iterdir()
    return folder


def test_a_clone_trains_and_stays_clean(clone, expected):
    assert expected
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""


def test_an_installed_copy_needs_the_cache_but_no_checkout(clone, expected, hidden, tmp_path):
    run(clone / "run", "install", tmp_path / "prefix", timeout=HOUR)
    roam = tmp_path / "prefix/bin/roam"
    without(hidden[:2], roam, *SLOPE, "--actors=1", cwd=tmp_path)
    assert policy(tmp_path / "runs/slope-0") == expected
    # This also shows that hiding the cache works.
    assert "shared libraries" in without(hidden, roam, "list", cwd="/", check=False).stderr


def test_the_package_needs_neither(package, expected, hidden, tmp_path):
    roam = package / "bin/roam"
    (tmp_path / "arm.xml").write_text(ARM)
    (tmp_path / "arm.yaml").write_text("env: {type: mjcf, model: arm.xml, features: [elbow]}")
    traced = ["env", "LD_DEBUG=files", f"LD_DEBUG_OUTPUT={tmp_path}/loaded", roam]
    for arguments in [
        [*SLOPE, "--actors=1"],
        [*SLOPE, "--out=faiss", "--set=algorithm.neighbours=faiss"],
        ["train", "ant", "--epochs=1", *sets([*SHORT, "algorithm.k=4", "policy.hidden=[8]"])],
        ["train", "arm.yaml", "--epochs=1", *sets([*SHORT, "algorithm.k=4"])],
    ]:
        without(hidden, *traced, *arguments, cwd=tmp_path)
    assert policy(tmp_path / "runs/slope-0") == expected
    assert (tmp_path / "runs/slope-0/heatmap.png").exists()

    # Nor does it lean on what this machine happens to have installed.
    log = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    loaded = {Path(path).resolve() for path in re.findall(r"calling init: (.+)", log)}
    foreign = {path.name for path in loaded if package not in path.parents}
    assert [name for name in foreign if not C_LIBRARY.fullmatch(name)] == []
    assert package / "bin/mujoco_plugin/libactuator.so" in loaded


def test_the_package_has_kernels_for_other_processors(package):
    # A run loads only those that suit this one.
    for instructions in ("def", "mc3", "avx2", "avx512"):
        assert list(package.glob(f"lib/libmkl_{instructions}.so.*"))
        assert list(package.glob(f"lib/libmkl_vml_{instructions}.so.*"))


def test_the_package_has_the_slurm_script_and_licences(package):
    assert os.access(package / "share/roam/roam.sbatch", os.X_OK)
    listed = (package / "share/doc/roam/third-party/packages.txt").read_text()
    assert {"libtorch", "libmujoco", "mkl"} <= {line.split()[0] for line in listed.splitlines()}
