"""Stand-ins for the published images that the Dockerfile and the Compose file name.

The engine can pull nothing, so each is a minimal system of the published image's own release, with
its programs and under its name. Those that install packages carry them.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tomllib
import yaml
from compose_engine import CREATE, SYSTEM_PATH, run

ROOT = Path(__file__).resolve().parents[2]
# Another tag needs its release looked up, since a program may not start on an older one.
RELEASES = {
    "debian:bookworm-slim": "bookworm",
    "mambaorg/micromamba:2.3.3": "trixie",
    "python:3.12-slim-bookworm": "bookworm",
    "prom/prometheus:v3.5.0": "busybox",
}


def base_name(argument):
    return re.search(rf"^ARG {argument}=(.+)$", (ROOT / "deploy/Dockerfile").read_text(), re.M)[1]


def link_or_copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copy2(source, target)


def busybox(root):
    run("apt-get", "download", "busybox-static", cwd=root)
    run("dpkg", "--extract", next(root.glob("busybox*.deb")), root / "opt")
    link_or_copy(next(root.glob("opt/**/bin/busybox")), root / "bin/busybox")
    for program in ("sh", "chown", "mkdir", "wget"):
        (root / "bin" / program).symlink_to("busybox")
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n")


def debian(root, release):
    # micromamba wants certificates, even for a channel on disk.
    run("debootstrap", "--variant=minbase", "--include=ca-certificates", release, root)
    for folder in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale"):
        shutil.rmtree(root / folder)


def micromamba(root):
    """Has a channel of exactly the packages that `./run` installed here."""
    ask = "source scripts/environment.sh; environment_prefix environments/cpu.yml"
    prefix = Path(run("bash", "-c", ask, cwd=ROOT).stdout.strip())
    indexes = {name: {"packages": {}, "packages.conda": {}} for name in ("linux-64", "noarch")}
    channel = root / "channels/conda-forge"
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_text())
        name, subdir = record["fn"], record["subdir"]
        archive = Path(record["extracted_package_dir"]).with_name(name)
        link_or_copy(archive, channel / subdir / name)
        keys = ("name", "version", "build", "build_number", "depends", "noarch", "sha256", "size")
        kind = "packages.conda" if name.endswith(".conda") else "packages"
        indexes[subdir][kind][name] = {key: record[key] for key in keys if key in record}
    for subdir, index in indexes.items():
        (channel / subdir / "repodata.json").write_text(json.dumps(index))
    link_or_copy(Path(shutil.which("micromamba")).resolve(), root / "usr/bin/micromamba")
    (root / "etc/conda").mkdir(parents=True)
    (root / "etc/conda/.condarc").write_text("channel_alias: file:///channels\n")
    # What this machine has compiled need not be compiled again. ccache hashes LANG too.
    shutil.copytree(os.environ.get("CCACHE_DIR", prefix.parents[1] / "ccache"), root / "ccache")
    language = [f"ENV LANG={os.environ['LANG']}"] if "LANG" in os.environ else []
    return ["ENV CCACHE_DIR=/ccache", *language]


def python(root):
    version = f"python={sys.version_info.major}.{sys.version_info.minor}"
    run(*CREATE, "--prefix", root / "usr/local", "--relocate-prefix=/usr/local", version, "pip")
    project = tomllib.loads((ROOT / "python/pyproject.toml").read_text())
    # Apart, as pip will want them: the two disagree on versions.
    for packages in (project["build-system"]["requires"], project["project"]["dependencies"]):
        run(sys.executable, "-m", "pip", "download", "--dest", root / "wheels", *packages)
    return ["ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels"]


def prometheus(root):
    link_or_copy(Path(os.environ["ROAM_TOOLS"], "prometheus"), root / "bin/prometheus")
    command = ["--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/prometheus"]
    return [
        "RUN mkdir /prometheus && chown nobody /prometheus",
        "USER nobody",
        'ENTRYPOINT ["/bin/prometheus"]',
        f"CMD {json.dumps(command)}",
    ]


@contextlib.contextmanager
def scratch_root(folder):
    with tempfile.TemporaryDirectory(dir=folder) as context:
        root = Path(context, "root")
        root.mkdir()
        yield root


def import_system(engine, folder, release):
    name = f"system:{release}"
    if not engine.has_image(name):
        with scratch_root(folder) as root:
            busybox(root) if release == "busybox" else debian(root, release)
            with subprocess.Popen(["tar", "-cC", root, "."], stdout=subprocess.PIPE) as tar:
                engine.docker("import", f"-c=ENV PATH={SYSTEM_PATH}", "-", name, stdin=tar.stdout)
    return name


def import_bases(engine, folder):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    for name, fill in {
        base_name("RUNTIME_BASE"): lambda root: [],
        base_name("BUILD_BASE"): micromamba,
        base_name("PYTHON_BASE"): python,
        services["prometheus"]["image"]: prometheus,
    }.items():
        if engine.has_image(name):
            continue
        system = import_system(engine, folder, RELEASES[name])
        with scratch_root(folder) as root:
            recipe = "\n".join([f"FROM {system}", "COPY root /", *fill(root)])
            root.with_name("Dockerfile").write_text(recipe)
            engine.docker("build", "--tag", name, root.parent)
