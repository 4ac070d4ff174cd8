"""Prometheus metrics, under the names of `roam envserver`'s."""

import importlib.metadata
import logging
import platform

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from roam_rl.serve.address import Address

log = logging.getLogger(__name__)

_SECONDS = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)


class Metrics:
    def __init__(self) -> None:
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"roam_envserver_{name}_total", meaning, labels, registry=registry)

        Gauge(
            "roam_build_info",
            "Always 1; the labels describe the process.",
            ("role", "build", "instruction_set"),
            registry=registry,
        ).labels("envserver", _build(), platform.machine()).set(1)
        self.streams = Gauge(
            "roam_envserver_streams", "Open simulation streams.", registry=registry
        )
        self.shortcuts = Gauge(
            "roam_envserver_shortcuts",
            "Streams whose steps travel over a Unix socket.",
            registry=registry,
        )
        self.steps = counter("steps", "Steps simulated, over all slots.")
        self.resets = counter("resets", "Episodes started.")
        self.errors = counter("errors", "Calls that ended in an error.")
        # Stays 0: Gymnasium has no such ending, and a NaN is an error.
        counter("diverged_steps", "Steps on which a simulation broke down.")
        bad_peers = counter("bad_peers", "Calls refused, by what was wrong with them.", "reason")
        self.bad_tokens = bad_peers.labels("token")
        self.bad_requests = bad_peers.labels("protocol")
        self.step_seconds = Histogram(
            "roam_envserver_step_seconds",
            "Time to step one batch.",
            buckets=_SECONDS,
            registry=registry,
        )

    def serve(self, address: Address) -> None:
        """For the life of the process. Raises OSError."""
        host = "127.0.0.1" if address.host == "localhost" else address.host.strip("[]")
        try:
            server, _ = prometheus_client.start_http_server(address.port, host, self._registry)
        except OSError:
            raise OSError(
                f"cannot serve metrics on {address}: "
                "the port is in use, or the address is not this host's"
            ) from None
        log.info("metrics on http://%s/metrics", address._replace(port=server.server_port))


def _build() -> str:
    try:
        return f"roam_rl {importlib.metadata.version('roam-rl')}"
    except importlib.metadata.PackageNotFoundError:  # Run from a source tree.
        return "roam_rl"
