"""Runs the pods that the controllers made as plain processes, in place of a kubelet.

Arguments, variables, volumes and probes all come from the API server's objects. A mount becomes a
folder, and each role gets a loopback address of its own, so that ports stay as the chart has them.
"""

import base64
import contextlib
import http.client
import math
import os
import random
import re
import socket
import subprocess
import sys

import grpc
from cluster_support import ROOT, roam, run, wait_for
from grpc_health.v1 import health_pb2, health_pb2_grpc
from helm_release import selects

ROLES = ["learner", "actor", "envserver"]
PYTHON_IMAGE = "my-simulator"


class Kubelet(contextlib.ExitStack):
    def __init__(self, release, folder):
        super().__init__()
        self.release = release
        self.folder = folder
        network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        self.addresses = {role: f"{network}.{i}" for i, role in enumerate(ROLES, 1)}

    def start(self, role):
        (pod,) = self.release.pods(role)
        container = Container(self, pod)
        self.callback(container.stop)
        return container

    def volume(self, volume, root):
        """The folder that holds a volume's files."""
        if claim := volume.get("persistentVolumeClaim"):
            self.release.get(f"persistentvolumeclaims/{claim['claimName']}")
            (self.folder / claim["claimName"]).mkdir(exist_ok=True)
            return self.folder / claim["claimName"]
        files = {}
        if secret := volume.get("secret"):
            data = self.release.get(f"secrets/{secret['secretName']}")["data"]
            files = {item["path"]: base64.b64decode(data[item["key"]]) for item in secret["items"]}
        elif source := volume.get("configMap"):
            data = self.release.get(f"configmaps/{source['name']}")["data"]
            files = {key: text.encode() for key, text in data.items()}
        # The kubelet's files are links too, which matters to a server that confines its models.
        folder = root / "volumes" / volume["name"]
        (folder / "..data").mkdir(parents=True)
        for name, content in files.items():
            (folder / "..data" / name).write_bytes(content)
            (folder / name).symlink_to(f"..data/{name}")
        return folder

    def resolve(self, match):
        """Where a Service's name and port lead."""
        name, namespace, port = match.groups()
        assert namespace == self.release.namespace
        service = self.release.get(f"services/{name}")["spec"]
        (target,) = (
            entry["targetPort"] for entry in service["ports"] if entry["port"] == int(port)
        )

        def behind():
            pods = self.release.get("pods")
            return [p["spec"]["containers"][0] for p in pods if selects(service["selector"], p)]

        containers = wait_for(f"a pod behind {name}", behind)
        (role,) = {container["name"] for container in containers}
        return f"{self.addresses[role]}:{port_number(containers[0], target)}"


def port_number(container, port):
    return {entry["name"]: entry["containerPort"] for entry in container["ports"]}.get(port, port)


class Container:
    def __init__(self, kubelet, pod):
        self.kubelet = kubelet
        self.name = pod["metadata"]["name"]
        (self.spec,) = pod["spec"]["containers"]
        self.address = kubelet.addresses[self.spec["name"]]
        self.root = kubelet.folder / self.name
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        for mount in self.spec["volumeMounts"]:
            place = self.root / mount["mountPath"].lstrip("/")
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(kubelet.volume(volumes[mount["name"]], self.root))
        (self.root / "models").mkdir(exist_ok=True)  # The image has it.

        self.variables = {entry["name"]: self._value(entry) for entry in self.spec["env"]}
        program, folder = [roam()], self.root
        if self.spec["image"] == PYTHON_IMAGE:
            program = [os.environ.get("ROAM_PYTHON", sys.executable), "-Bm", "roam_rl.serve"]
            folder = ROOT / "examples/gymnasium"
        arguments = [self._localise(self._expand(word)) for word in self.spec["args"]]
        with (self.root / "log").open("w") as log:
            self.process = subprocess.Popen(
                program + arguments, cwd=folder, env=self.variables, stdout=log, stderr=log
            )

    def _value(self, variable):
        if "value" in variable:
            return self._localise(variable["value"])
        kind, resource = variable["valueFrom"]["resourceFieldRef"]["resource"].split(".")
        amount = self.spec["resources"][kind][resource]
        return str(math.ceil(int(amount[:-1]) / 1000)) if amount.endswith("m") else amount

    def _expand(self, word):
        def value(match):
            return self.variables.get(match[1], match[0]) if match[1] else "$"

        return re.sub(r"\$\$|\$\((\w+)\)", value, word)

    def _localise(self, word):
        word = re.sub(r"^(--[a-z-]+=)?/", lambda match: f"{match[1] or ''}{self.root}/", word)
        word = re.sub(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc:(\d+)", self.kubelet.resolve, word)
        return word.replace("=0.0.0.0:", f"={self.address}:")

    def log(self):
        return (self.root / "log").read_text()

    def wait_for_probes(self):
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            if probe := self.spec.get(kind):
                wait_for(f"{self.name}'s {kind}", lambda probe=probe: self._passes(probe))

    def _passes(self, probe):
        assert self.process.poll() is None, self.log()
        (action,) = probe.keys() & {"httpGet", "tcpSocket", "grpc"}
        port = port_number(self.spec, probe[action]["port"])
        with contextlib.suppress(OSError, grpc.RpcError):
            if action == "tcpSocket":
                socket.create_connection((self.address, port), timeout=30).close()
                return True
            if action == "httpGet":
                with contextlib.closing(http.client.HTTPConnection(self.address, port, 30)) as web:
                    web.request("GET", probe[action]["path"])
                    return web.getresponse().status == 200
            direct = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
            with grpc.insecure_channel(f"{self.address}:{port}", direct) as channel:
                request = health_pb2.HealthCheckRequest()
                reply = health_pb2_grpc.HealthStub(channel).Check(request, timeout=30)
                return reply.status == reply.SERVING

    def status(self, *without):
        """As `kubectl exec … roam status`, but without some of the container's variables."""
        variables = {name: value for name, value in self.variables.items() if name not in without}
        return run(roam(), "status", f"--learner={self.address}:7000", env=variables, check=False)

    def report_exit(self):
        """Waits for the process, and tells the API server."""
        code = self.process.wait(timeout=180)
        # So long ago that the Job's back-off has passed.
        state = {"terminated": {"exitCode": code, "finishedAt": "2020-01-01T00:00:00Z"}}
        status = {
            "phase": "Failed" if code else "Succeeded",
            "containerStatuses": [{"name": self.spec["name"], "state": state}],
        }
        self.kubelet.release.api("PATCH", f"pods/{self.name}/status", {"status": status})
        return code

    def stop(self):
        self.process.kill()
        self.process.wait()
        print(f"--- {self.name}\n{self.log()[-3000:]}")  # pytest shows it on failure.
