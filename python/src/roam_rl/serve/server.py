"""The life of the gRPC server."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2_grpc

from roam_rl.proto import environment_pb2_grpc
from roam_rl.serve.address import Address
from roam_rl.serve.main_thread import MainThread
from roam_rl.serve.service import EnvironmentService
from roam_rl.serve.source import Source
from roam_rl.serve.stock import Stock

log = logging.getLogger(__name__)

# A stream holds a thread, which is started when first needed. Calls beyond these are refused.
_MAX_CALLS = 1024
_MAX_MESSAGE_BYTES = 256 * 2**20
_OPTIONS = {
    "grpc.max_receive_message_length": _MAX_MESSAGE_BYTES,
    "grpc.max_send_message_length": _MAX_MESSAGE_BYTES,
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


def serve(source: Source, address: Address, announce: Callable[[Address], None]) -> None:
    """Serves until a signal raises Stop. Raises OSError if it cannot listen."""
    main_thread, stock = MainThread(), Stock(source)
    server = grpc.server(
        ThreadPoolExecutor(_MAX_CALLS),
        options=list(_OPTIONS.items()),
        maximum_concurrent_rpcs=_MAX_CALLS,
    )
    environment_pb2_grpc.add_EnvironmentServiceServicer_to_server(
        EnvironmentService(stock, main_thread), server
    )
    health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), server)
    try:
        address = address._replace(port=server.add_insecure_port(str(address)))
    except RuntimeError:
        raise OSError(
            f"cannot listen on {address}: the port is in use, or the address is not this host's"
        ) from None

    try:
        server.start()
        log.info("serving %s on %s", source.id, address)
        announce(address)
        main_thread.run()
    finally:
        main_thread.stop()
        server.stop(grace=None)
        stock.close_all()
