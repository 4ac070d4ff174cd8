"""The life of the gRPC server."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2_grpc

from roam_rl.serve import watchdog
from roam_rl.serve.address import Address
from roam_rl.serve.gate import TokenGate
from roam_rl.serve.limits import MAX_CALLS, MAX_MESSAGE_BYTES
from roam_rl.serve.main_thread import MainThread
from roam_rl.serve.metrics import Metrics
from roam_rl.serve.options import Options
from roam_rl.serve.security import Tls
from roam_rl.serve.service import EnvironmentService
from roam_rl.serve.signals import StopSignals
from roam_rl.serve.source import Source
from roam_rl.serve.stock import Stock

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 6
_GRPC_OPTIONS = {
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
    # Otherwise a second server would silently share the port, and half the clients.
    "grpc.so_reuseport": 0,
    # Accept roam's pings, and send some, so that a vanished actor's environments are closed.
    "grpc.http2.min_ping_interval_without_data_ms": 1000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.ping_timeout_ms": 8000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 4000,
    "grpc.keepalive_timeout_ms": 8000,
}


def serve(
    source: Source, options: Options, signals: StopSignals, announce: Callable[[Address], None]
) -> None:
    """Serves until a signal raises Stop. Raises OSError if it cannot listen."""
    main_thread, stock, metrics = MainThread(), Stock(source, signals), Metrics()
    service, health_service = (
        EnvironmentService(stock, main_thread, metrics),
        health.HealthServicer(),
    )
    token = options.security.token
    server = grpc.server(
        ThreadPoolExecutor(MAX_CALLS),
        handlers=[service.handler()],
        interceptors=[TokenGate(token, metrics)] if token else [],
        options=list(_GRPC_OPTIONS.items()),
        maximum_concurrent_rpcs=MAX_CALLS,
    )
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    if options.metrics:
        metrics.serve(options.metrics)
    address = _bind(server, options.listen, options.security.tls)
    service.port = address.port

    def drain() -> None:
        health_service.enter_graceful_shutdown()
        server.stop(grace=_DRAIN_SECONDS)
        service.wait_until_idle(_DRAIN_SECONDS)

    try:
        server.start()
        signals.drain, signals.post = drain, main_thread.post
        watchdog.start(main_thread, options.hang_seconds)
        log.info("serving %s on %s", source.id, address)
        announce(address)
        main_thread.run()
    finally:
        main_thread.stop()
        server.stop(grace=None)
        stock.close_all()


def _bind(server: grpc.Server, address: Address, tls: Tls | None) -> Address:
    try:
        if tls is None:
            return address._replace(port=server.add_insecure_port(str(address)))
        credentials = grpc.ssl_server_credentials(
            [(tls.key, tls.certificate)], tls.client_ca, tls.client_ca is not None
        )
        return address._replace(port=server.add_secure_port(str(address), credentials))
    except RuntimeError:
        raise OSError(
            f"cannot listen on {address}: the port is in use, or the address is not this host's"
        ) from None
