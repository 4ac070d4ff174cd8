"""One release of the chart, in a namespace that enforces the restricted Pod Security level."""

import base64
import contextlib
import json

from cluster_support import ROOT, wait_for

CHART = ROOT / "deploy/helm/roam"


def selects(labels, item):
    return labels.items() <= item["metadata"]["labels"].items()


class Release:
    name = "trial"

    def __init__(self, cluster, namespace):
        self.cluster = cluster
        self.namespace = namespace
        levels = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        cluster.api("POST", "namespaces", {"metadata": {"name": namespace, "labels": levels}})

        def has_account():
            with contextlib.suppress(OSError):
                return self.get("serviceaccounts/default")

        wait_for("the controllers", has_account)

    def helm(self, verb, *arguments, **options):
        return self.cluster.run(
            "helm", *verb.split(), "-n", self.namespace, self.name, *arguments, **options
        )

    def install(self, **values):
        return self.helm("install", CHART, "-f-", input=json.dumps({"image": "roam", **values}))

    def upgrade(self, *assignments):
        self.helm("upgrade", CHART, "--reuse-values", "--set", ",".join(assignments))

    def validate(self, manifest, **options):
        strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
        apply = ["apply", "--server-side", "--field-manager=helm", "-n", self.namespace, "-f-"]
        return self.cluster.run("kubectl", *apply, *strictly, input=manifest, **options)

    def api(self, method, resource, body=None):
        return self.cluster.api(method, resource, body, self.namespace)

    def get(self, resource):
        found = self.api("GET", resource)
        return found.get("items", found)

    def add_secret(self, name, files):
        data = {key: base64.b64encode(content).decode() for key, content in files.items()}
        self.api("POST", "secrets", {"metadata": {"name": name}, "data": data})

    def pods(self, role, count=1):
        """Waits until a role has `count` pods that are yet to end."""

        def admitted():
            pods = [
                pod
                for pod in self.get("pods")
                if selects({"app.kubernetes.io/component": role}, pod)
                and pod["status"]["phase"] == "Pending"
                and "deletionTimestamp" not in pod["metadata"]
            ]
            return len(pods) == count and pods

        return wait_for(f"{count} pod(s) of the {role}", admitted)

    def job(self):
        (job,) = self.get("jobs")
        return job

    def outcome(self):
        """Waits for the Job to be Complete or Failed."""

        def ended():
            kinds = {condition["type"] for condition in self.job()["status"].get("conditions", [])}
            return kinds & {"Complete", "Failed"}

        return wait_for("the Job's end", ended).pop()
