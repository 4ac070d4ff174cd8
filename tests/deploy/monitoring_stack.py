"""A real Prometheus with the shipped settings, and the roam processes that it scrapes."""

import contextlib
import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import yaml
from monitoring_files import PROMETHEUS

PATIENCE_SECONDS = 180


def free_addresses(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]


class Stack(contextlib.ExitStack):
    """Stops its processes on exit."""

    def __init__(self, folder, address):
        super().__init__()
        self.folder = folder
        self.address = address
        self.logs = {}
        self.http = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def start(self, *command):
        log = self.folder / f"{len(self.logs)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, cwd=self.folder)
        self.logs[process] = log
        self.callback(process.wait)
        self.callback(process.kill)

    def start_roam(self, *arguments):
        self.start(Path(os.environ["ROAM_BUILD_DIR"]) / "roam", *arguments)

    def start_prometheus(self, addresses_by_service):
        """Only discovery differs from Compose: each service's name becomes its addresses."""
        config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
        config["rule_files"] = [str(PROMETHEUS / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            job["static_configs"] = [
                {"targets": addresses_by_service[name]}
                for discovery in job.pop("dns_sd_configs")
                for name in discovery["names"]
            ]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self.start(
            Path(os.environ["ROAM_TOOLS"]) / "prometheus", f"--web.listen-address={self.address}"
        )
        self.wait_until("Prometheus is ready", self.is_ready)

    def is_ready(self):
        try:
            self.http.open(f"http://{self.address}/-/ready", timeout=PATIENCE_SECONDS).close()
        except urllib.error.URLError:
            return False
        return True

    def api(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with self.http.open(url, timeout=PATIENCE_SECONDS) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{parameters}: {error.read().decode()}") from None

    def query(self, query, **parameters):
        return self.api("query", query=query, **parameters)["result"]

    def wait_for(self, query):
        self.wait_until(query, lambda: self.query(query))

    def wait_until(self, what, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline or any(p.poll() is not None for p in self.logs):
                logs = (
                    f"{process.args}, exit code {process.poll()}:\n{log.read_text()[-1000:]}"
                    for process, log in self.logs.items()
                )
                raise AssertionError("\n".join([f"gave up waiting for: {what}", *logs]))
            time.sleep(0.25)
