"""Both env servers take a client's offer of a Unix socket, on the protocol's terms."""

import contextlib
import os
import resource
import secrets
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from env_client import PATIENCE_SECONDS, Request, Server, Stream, failure, wait_until

from roam_rl.proto import environment_pb2, environment_pb2_grpc
from roam_rl.serve.main_thread import MainThread, StoppedError
from roam_rl.serve.signals import Stop

RESET = {"slots": [{"slot": 0, "seed": 7}]}
STEP = {"actions": np.ones(2, "<f4").tobytes()}
NOBODY = 65534


@pytest.fixture
def listener():
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.setblocking(False)
        yield listener


def offer(listener, address):
    name = secrets.token_hex()
    listener.bind(f"\0roam-shortcut-{address.split(':')[1]}-{name}")
    listener.listen()
    return name


@contextlib.contextmanager
def by_shortcut(server, listener, **settings):
    stream = server.open(shortcut=offer(listener, server.address), **settings)
    with listener.accept()[0] as connection:
        connection.settimeout(PATIENCE_SECONDS)
        yield stream, connection


def ask(connection, **request):
    connection.send(Request(**request).SerializeToString())
    return environment_pb2.SimulateResponse.FromString(connection.recv(1 << 16))


def test_answers_as_on_the_stream_and_returns_to_it(toys, listener):
    plain = toys.open()
    with by_shortcut(toys, listener) as (stream, connection):
        assert ask(connection, reset=RESET) == plain.send(reset=RESET)
        assert ask(connection, step=STEP) == plain.send(step=STEP)
    assert stream.send(step=STEP) == plain.send(step=STEP)
    stream.close()


def test_an_error_closes_it_and_ends_the_stream(toys, listener):
    with by_shortcut(toys, listener) as (stream, connection):
        connection.send(Request(step=STEP).SerializeToString())
        assert connection.recv(1) == b""
        assert "must be reset" in failure("FAILED_PRECONDITION", next, stream.call).details()


def test_ends_with_its_stream(listener):
    with (
        Server("toy_envs:make", "--metrics", "0") as server,
        by_shortcut(server, listener) as (stream, connection),
    ):
        ask(connection, reset=RESET)
        assert server.metrics()["roam_envserver_shortcuts"] == 1
        stream.call.cancel()
        assert connection.recv(1) == b""
        wait_until(lambda: server.metrics()["roam_envserver_streams"] == 0)
        assert server.metrics()["roam_envserver_shortcuts"] == 0


def test_a_client_that_reads_nothing_holds_up_no_other(toys, listener):
    with by_shortcut(toys, listener) as (stream, connection):
        request = Request(reset=RESET).SerializeToString()

        def flood():
            while True:
                connection.send(request)

        with pytest.raises(ConnectionError):
            flood()
        assert "could not send" in failure("UNAVAILABLE", next, stream.call).details()
        assert toys.open().reset([1]).endings == [0]


def test_calls_that_wait_take_turns_with_a_busy_socket():
    main_thread, turns = MainThread(), []
    busy, other_end = socket.socketpair()
    other_end.send(b"always readable")

    def take_turn():
        turns.append("socket")
        if "call" in turns:
            raise Stop
        for _ in range(3 if len(turns) == 1 else 0):
            main_thread.post(lambda: turns.append("call"))
        return True

    def watch():
        with contextlib.suppress(StoppedError):
            main_thread.repeat(busy.fileno(), take_turn, lambda: True)

    with busy, other_end, ThreadPoolExecutor() as threads:
        threads.submit(watch)
        with pytest.raises(Stop):
            main_thread.run()
        main_thread.stop()
    assert turns[-4:] == ["call", "call", "call", "socket"]


def test_leaves_half_of_the_descriptors_to_others():
    with Server("toy_envs:make") as server, contextlib.ExitStack() as sockets:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (60, 60))
        streams = []
        for _ in range(70):
            listener = sockets.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            streams.append(server.open(shortcut=offer(listener, server.address)))
        assert len(list(Path(f"/proc/{server.process.pid}/fd").iterdir())) <= 31
        assert streams[-1].reset([1]).endings == [0]


@pytest.mark.parametrize(
    "settings", [{"render": True}, {"kwargs": {"kind": "Sampler", "observation": "large-image"}}]
)
def test_is_declined_for_large_answers(toys, listener, settings):
    toys.open(shortcut=offer(listener, toys.address), **settings).reset([1])
    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.fixture(params=["python", "built-in"])
def either(request, toys, build_dir):
    """A server's address, and a function that opens a stream with an offer."""

    def opener(stub, settings):
        def open_(name):
            stream = Stream(stub)
            stream.send(open={"settings_json": settings, "slots": 1, "shortcut": name})
            return stream

        return open_

    if request.param == "python":
        yield toys.address, opener(toys.stub, "{}")
        return
    command = [build_dir / "roam", "envserver", "--listen", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip()
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            stub = environment_pb2_grpc.EnvironmentServiceStub(channel)
            yield address, opener(stub, '{"type": "gridworld"}')
        server.kill()


def test_an_offer_that_a_relay_passed_on_is_not_taken(either, listener):
    _, open_ = either
    stream = open_(offer(listener, "relay:1"))
    assert stream.send(reset=RESET).HasField("states")
    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can listen as another user")
def test_another_user_is_told_nothing(either, listener):
    address, open_ = either
    os.seteuid(NOBODY)
    try:
        name = offer(listener, address)
    finally:
        os.seteuid(0)
    stream = open_(name)
    with listener.accept()[0] as connection:
        connection.settimeout(PATIENCE_SECONDS)
        assert connection.recv(1) == b""
    assert stream.send(reset=RESET).HasField("states")
