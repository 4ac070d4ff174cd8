"""The Compose project, driven and watched as docs/deployment.md tells users to."""

import json
from pathlib import Path

import yaml
from compose_engine import run, wait_for

ROOT = Path(__file__).resolve().parents[2]


class Stack:
    def __init__(self, engine, folder):
        self.engine = engine
        self.folder = folder
        self.variables = {}
        self.files = [ROOT / "docker-compose.yml"]
        self.override(grafana={"profiles": ["absent"]})  # No package registry has it.

    def override(self, **services):
        self.files.append(self.folder / f"override-{len(self.files)}.yml")
        self.files[-1].write_text(yaml.safe_dump({"services": services}))

    def compose(self, *words, building=False, **options):
        program = [self.engine.compose_2] if building else ["docker", "compose"]
        files = [f"--file={file}" for file in self.files]
        return run(
            *[*self.engine.enter, *program, "--env-file=/dev/null", *files, *words],
            env=self.engine.environment | self.variables,
            input="",
            **options,
        )

    def roam(self, *words):
        return self.compose("run", "--rm", "roam", *words).stdout

    def status(self):
        """Empty while the learner does not answer."""
        command = ["roam", "status", "--learner", "7000", "--json"]
        done = self.compose("exec", "learner", *command, check=False)
        return json.loads(done.stdout) if done.returncode == 0 else {}

    def containers(self, *services):
        names = self.compose("ps", "--all", "--quiet", *services).stdout.split()
        return json.loads(self.engine.docker("inspect", *names).stdout)

    def addresses(self, service):
        return {
            network["IPAddress"] + ":9464"
            for container in self.containers(service)
            for network in container["NetworkSettings"]["Networks"].values()
        }

    def healthy(self):
        containers = self.containers("learner", "actor", "envserver", "prometheus")
        return all(c["State"].get("Health", {}).get("Status") == "healthy" for c in containers)

    def ends(self, service):
        """Waits until Docker leaves all replicas stopped. Gives their exit codes and restarts."""

        def stopped():
            containers = self.containers(service)
            return all(c["State"]["Status"] == "exited" for c in containers) and containers

        return [(c["State"]["ExitCode"], c["RestartCount"]) for c in wait_for(stopped, service)]

    def query(self, expression):
        """Values by instance, through the published port."""
        curl = ["curl", "--silent", "--data-urlencode", f"query={expression}"]
        url = "http://127.0.0.1:9090/api/v1/query"
        done = run(*self.engine.enter, *curl, url, env=self.engine.environment, check=False)
        if not done.stdout.startswith("{"):  # It is starting.
            return {}
        rows = json.loads(done.stdout)["data"]["result"]
        return {row["metric"]["instance"]: float(row["value"][1]) for row in rows}

    def copy_out(self, name):
        target = self.folder / f"copy-{len(list(self.folder.iterdir()))}"
        self.compose("cp", f"learner:/runs/{name}", target)
        return target

    def policy(self, name):
        return (self.copy_out(name) / "policy.safetensors").read_bytes()
