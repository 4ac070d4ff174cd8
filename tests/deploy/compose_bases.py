"""Stand-ins for the published images that the Dockerfile and the Compose file name.

The engine can pull nothing, so each is a minimal Debian with the programs of the published image,
under that image's name. Those that install packages carry them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import tomllib
import yaml
from compose_engine import CREATE, SYSTEM_PATH, run

ROOT = Path(__file__).resolve().parents[2]


def base_name(argument):
    return re.search(rf"^ARG {argument}=(.+)$", (ROOT / "deploy/Dockerfile").read_text(), re.M)[1]


def link_or_copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copy2(source, target)


def debian(root):
    # micromamba wants certificates, even for a channel on disk.
    run("debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", root)
    for folder in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale"):
        shutil.rmtree(root / folder)
    return []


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
    link_or_copy(Path(os.environ["ROAM_TOOLS"], "prometheus"), root / "usr/bin/prometheus")
    run("apt-get", "download", "busybox", cwd=root)
    run("dpkg", "--extract", next(root.glob("busybox*.deb")), root / "opt")
    (root / "usr/bin/wget").symlink_to(Path("/", next(root.glob("opt/**/bin/*")).relative_to(root)))
    command = ["--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/prometheus"]
    return [
        "RUN install --directory --owner nobody /prometheus",
        "USER nobody",
        'ENTRYPOINT ["/bin/prometheus"]',
        f"CMD {json.dumps(command)}",
    ]


def import_bases(engine, folder):
    runtime = base_name("RUNTIME_BASE")
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    for name, fill in {
        runtime: debian,
        base_name("BUILD_BASE"): micromamba,
        base_name("PYTHON_BASE"): python,
        services["prometheus"]["image"]: prometheus,
    }.items():
        if engine.has_image(name):
            continue
        context = folder / "context"
        shutil.rmtree(context, ignore_errors=True)
        root = context / "root"
        root.mkdir(parents=True)
        lines = fill(root)
        if name == runtime:
            with subprocess.Popen(["tar", "-cC", root, "."], stdout=subprocess.PIPE) as tar:
                engine.docker("import", f"-c=ENV PATH={SYSTEM_PATH}", "-", name, stdin=tar.stdout)
        else:
            recipe = "\n".join([f"FROM {runtime}", "COPY root /", *lines])
            (context / "Dockerfile").write_text(recipe)
            engine.docker("build", "--tag", name, context)
        shutil.rmtree(context)
