"""A real Slurm with two nodes of two CPUs, in namespaces that end with the tests."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from cluster_support import ROOT, roam, run, wait_for

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


class Slurm(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def start(self):
        missing = [
            p for p in ("slurmctld", "slurmd", "sbatch", "ip") if not shutil.which(p, path=PATH)
        ]
        assert os.geteuid() == 0, "these tests need root"
        assert not missing, "apt-get install slurmctld slurmd slurm-client munge iproute2"
        apart = ["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
        with (self.folder / "log").open("w") as log:
            holder = subprocess.Popen(
                ["unshare", *apart, ROOT / "tests/deploy/slurm_nodes.sh", self.folder],
                env={"PATH": PATH},
                stdout=log,
                stderr=log,
            )
        self.callback(holder.wait)
        self.callback(holder.kill)
        self.holder = holder.pid

        def idle():
            assert holder.poll() is None, (self.folder / "log").read_text()
            started = (self.folder / "started").exists()
            return started and self.run("sinfo", "-hp", "spot", "-o%D%t").stdout == "2idle\n"

        wait_for("idle nodes", idle, seconds=60, pause=0.5)

    def run(self, *command, cwd="/", variables=None, **options):
        """Runs a command on node1."""
        spaces = Path(f"/proc/{self.holder}/ns")
        enter = [f"--{kind}={spaces / kind}" for kind in ("net", "uts")]
        enter += [f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]
        variables = {
            "PATH": PATH,
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            **(variables or {}),
        }
        return run("nsenter", *enter, "env", "-C", cwd, *command, env=variables, **options)

    def submit(self, folder, options, *arguments, **variables):
        script = ROOT / "deploy/slurm/roam.sbatch"
        command = ["sbatch", "--parsable", *options, script, *arguments]
        done = self.run(*command, cwd=folder, variables={"ROAM": str(roam()), **variables})
        return Job(self, int(done.stdout), folder)

    def command_lines(self):
        """Of every process in the cluster, by its id there."""
        lines = {}
        for path in Path(f"/proc/{self.holder}/root/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                lines[path.parent.name] = path.read_text().split("\0")
        return lines

    def processes(self, role):
        wanted = [str(roam()), role]
        return [pid for pid, words in self.command_lines().items() if words[:2] == wanted]


class Job:
    def __init__(self, slurm, number, folder):
        self.slurm = slurm
        self.number = number
        self.output = folder / f"roam-{number}.out"
        self.token_file = folder / f"roam-{number}.token"

    def log(self):
        return self.output.read_text() if self.output.exists() else ""

    def field(self, name):
        shown = self.slurm.run("scontrol", "show", "job", self.number).stdout
        return re.search(rf"\b{name}=(\S*)", shown)[1]

    def wait_until(self, *states):
        wait_for(f"a job to be {states}", lambda: self.field("JobState") in states, pause=0.5)

    def exit_code(self):
        self.wait_until("COMPLETED", "FAILED")
        print(self.log()[-5000:])  # pytest shows it on failure.
        return int(self.field("ExitCode").split(":")[0])

    def status_command(self):
        """As the log suggests it."""
        return wait_for("the learner", lambda: re.search("to watch: roam (.*)", self.log()))[1]
