"""A Docker engine of the tests' own, in a network namespace that has no route out."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CREATE = ["micromamba", "create", "--yes", "--override-channels", "--channel=conda-forge"]


def run(*words, check=True, timeout=3600, **options):
    done = subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, timeout=timeout, **options
    )
    assert done.returncode == 0 or not check, f"{done.args}\n{done.stdout}\n{done.stderr}"
    return done


def wait_for(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(1)
    return result


class Engine:
    def __init__(self, namespace, tools, environment):
        self.enter = ["nsenter", f"--net=/run/netns/{namespace}"]
        self.environment = environment
        # Compose 5 builds only through a buildx that states its version, and conda-forge's states
        # none. Compose 2 has a builder of its own.
        self.compose_2 = tools / "bin/docker-compose"

    def docker(self, *words, **options):
        return run(*self.enter, "docker", *words, env=self.environment, **options)

    def has_image(self, name):
        return self.docker("image", "inspect", name, check=False).returncode == 0


def install_plugins(tools, config):
    if not tools.exists():
        run(*CREATE, "--prefix", tools, "docker-buildx=0.34", "docker-compose=2.29")
    plugins = config / "cli-plugins"
    plugins.mkdir(parents=True)
    (plugins / "docker-buildx").symlink_to(tools / "bin/docker-buildx")
    (plugins / "docker-compose").symlink_to(Path(os.environ["ROAM_TOOLS"], "docker-compose"))


def remove_cgroups(name):
    root = Path("/sys/fs/cgroup")
    for top in [*root.glob(name), *root.glob(f"*/{name}")]:
        for folder, _, _ in os.walk(top, topdown=False):
            with contextlib.suppress(OSError):
                Path(folder).rmdir()


@contextlib.contextmanager
def private_engine(folder):
    """Keeps its images and log in `folder`. Its network, mounts and cgroups end with it."""
    name = f"roam-docker-{os.getpid()}"
    with contextlib.ExitStack() as stack:
        # A socket's path must be short.
        state = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="roam-", dir="/run")))
        install_plugins(folder / "tools", state / "client")
        run("ip", "netns", "add", name)
        stack.callback(run, "ip", "netns", "delete", name)
        stack.callback(remove_cgroups, name)
        run("ip", "-netns", name, "link", "set", "lo", "up")

        socket = f"unix://{state}/docker.sock"
        settings = {
            "hosts": [socket],
            "data-root": str(folder / "data"),
            "exec-root": str(state / "exec"),
            "pidfile": str(state / "pid"),
            "dns": ["127.0.0.1"],  # Unknown names are forwarded nowhere.
            "cgroup-parent": f"/{name}",
            "exec-opts": ["native.cgroupdriver=cgroupfs"],
        }
        (state / "daemon.json").write_text(json.dumps(settings))
        engine = Engine(
            name,
            folder / "tools",
            {"PATH": SYSTEM_PATH, "DOCKER_HOST": socket, "DOCKER_CONFIG": str(state / "client")},
        )
        log = folder / "dockerd.log"
        # Its mounts are private too, and so end with it.
        daemon = subprocess.Popen(
            [*engine.enter, "unshare", "--mount", "dockerd", f"--config-file={state}/daemon.json"],
            env={"PATH": SYSTEM_PATH},
            stdout=stack.enter_context(log.open("w")),
            stderr=subprocess.STDOUT,
        )
        stack.callback(daemon.wait, 120)
        stack.callback(daemon.terminate)

        def answers():
            assert daemon.poll() is None, log.read_text()
            return engine.docker("version", check=False).returncode == 0

        wait_for(answers, "dockerd")
        yield engine
