"""A real Kubernetes control plane on loopback. It has no nodes: see helm_kubelet.py."""

import contextlib
import json
import os
import secrets
import socket
import ssl
import subprocess
import urllib.request
from pathlib import Path

from cluster_support import run, wait_for
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

GROUPS = {
    "customresourcedefinitions": "apis/apiextensions.k8s.io/v1",
    "deployments": "apis/apps/v1",
    "horizontalpodautoscalers": "apis/autoscaling/v2",
    "jobs": "apis/batch/v1",
    "networkpolicies": "apis/networking.k8s.io/v1",
    "prometheusrules": "apis/monitoring.coreos.com/v1",
    "servicemonitors": "apis/monitoring.coreos.com/v1",
}


def tool(name):
    return Path(os.environ["ROAM_TOOLS"]) / name


def private_pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


class Cluster(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        # Nothing of the user's, so that no tool can find another cluster.
        self.environment = {"HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}
        self.token = secrets.token_hex(16)

    def start(self):
        folder = self.folder
        port, *etcd_ports = free_ports(3)
        clients, peers = (f"http://127.0.0.1:{number}" for number in etcd_ports)
        self.url = f"https://127.0.0.1:{port}"
        self.certificate = folder / "apiserver.crt"
        (folder / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        (folder / "accounts.key").write_bytes(private_pem(ec.generate_private_key(ec.SECP256R1())))
        server = {"server": self.url, "certificate-authority": str(self.certificate)}
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").touch(mode=0o600)
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig))

        self._spawn(
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        api = self._spawn(
            "kube-apiserver",
            f"--etcd-servers={clients}",
            f"--cert-dir={folder}",
            f"--secure-port={port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/24",
            f"--token-auth-file={folder}/tokens",
            "--authorization-mode=RBAC",
            "--service-account-issuer=test",
            f"--service-account-key-file={folder}/accounts.key",
            f"--service-account-signing-key-file={folder}/accounts.key",
        )

        def ready():
            assert api.poll() is None, (folder / "kube-apiserver.log").read_text()
            with contextlib.suppress(OSError):
                return self._request("GET", "readyz")

        wait_for("the API server", ready, pause=0.3)
        self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={folder}/kubeconfig",
            "--controllers=deployment,garbagecollector,job,replicaset,serviceaccount",
            "--leader-elect=false",
            "--secure-port=0",
            f"--flex-volume-plugin-dir={folder}/plugins",
        )

    def _spawn(self, name, *arguments):
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [tool(name), *arguments], env=self.environment, stdout=log, stderr=log
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def _request(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(
            f"{self.url}/{path}",
            json.dumps(body).encode() if body else None,
            {"Authorization": f"Bearer {self.token}", "Content-Type": kind},
            method=method,
        )
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(
                context=ssl.create_default_context(cafile=self.certificate)
            ),
        )
        with opener.open(request, timeout=60) as response:
            return response.read()

    def api(self, method, resource, body=None, namespace=None):
        """`resource` is like `pods`, `pods/NAME` or `pods/NAME/status`."""
        group = GROUPS.get(resource.split("/")[0], "api/v1")
        scope = f"namespaces/{namespace}/" if namespace else ""
        return json.loads(self._request(method, f"{group}/{scope}{resource}", body))

    def run(self, name, *arguments, **options):
        return run(tool(name), *arguments, env=self.environment, **options)

    def define(self, kind, spec):
        """Adds a kind of the Prometheus operator, with the schema `spec`."""
        plural = f"{kind.lower()}s"
        name = f"{plural}.monitoring.coreos.com"
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        definition = {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        self.api(
            "POST", "customresourcedefinitions", {"metadata": {"name": name}, "spec": definition}
        )

        def served():
            with contextlib.suppress(OSError):
                return self.api("GET", plural)

        wait_for(kind, served)
