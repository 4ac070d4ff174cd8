"""Starts the env server that the comparisons with reference packages talk to."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import pytest
from reference_client import Envs, OpenEnvs

from roam_rl.proto.environment_pb2_grpc import EnvironmentServiceStub


@contextlib.contextmanager
def started_server() -> Iterator[EnvironmentServiceStub]:
    build_dir = os.environ.get("ROAM_BUILD_DIR")
    if not build_dir:
        pytest.fail("set ROAM_BUILD_DIR to the folder that holds roam, or use ./run test python")
    command = [Path(build_dir, "roam"), "envserver", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            line = server.stdout.readline()
            address = re.search(r"127\.0\.0\.1:\d+", line)
            assert address, f"the env server printed {line!r}, not its address"
            options = [("grpc.enable_http_proxy", 0)]
            with grpc.insecure_channel(address[0], options) as channel:
                yield EnvironmentServiceStub(channel)
        finally:
            server.kill()


@pytest.fixture(scope="session")
def reference_server() -> Iterator[EnvironmentServiceStub]:
    with started_server() as server:
        yield server


@pytest.fixture
def fresh_server() -> Iterator[EnvironmentServiceStub]:
    with started_server() as server:
        yield server


@pytest.fixture
def open_envs(reference_server: EnvironmentServiceStub) -> Iterator[OpenEnvs]:
    """Opens streams, which close when the test ends."""
    with contextlib.ExitStack() as streams:

        def open_stream(settings: dict[str, Any], slots: int, task: str = "") -> Envs:
            envs = Envs(reference_server, settings, slots, task)
            return streams.enter_context(contextlib.closing(envs))

        yield open_stream
