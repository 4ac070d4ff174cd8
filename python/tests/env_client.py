"""Real server processes, and a client of the protocol."""

import json
import os
import queue
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

import grpc
import numpy as np

from roam_rl.proto import environment_pb2, environment_pb2_grpc

TESTS = Path(__file__).parent
ROOT = TESTS.parents[1]
SERVE = [sys.executable, "-m", "roam_rl.serve"]
PATIENCE_SECONDS = 120

Request = environment_pb2.SimulateRequest


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


class Server:
    def __init__(self, *arguments, listen="0", cwd=TESTS, env=None):
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*SERVE, *arguments, "--listen", listen],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:"), self.log
        self.channel = grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])
        self.stub = environment_pb2_grpc.EnvironmentServiceStub(self.channel)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.channel.close()
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_SECONDS)
        self._log.close()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def metrics(self):
        """Values by the text before them, for a server started with --metrics."""
        url = re.search(r"metrics on (\S+)", self.log)[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=PATIENCE_SECONDS) as page:
            lines = page.read().decode().splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def describe(self, **settings):
        request = environment_pb2.DescribeRequest(settings_json=json.dumps(settings))
        return self.stub.Describe(request, timeout=PATIENCE_SECONDS).spec

    def open(self, slots=1, task="", render=False, shortcut="", **settings):
        stream = Stream(self.stub, slots)
        opening = Request.Open(
            settings_json=json.dumps(settings),
            slots=slots,
            task=task,
            render=render,
            shortcut=shortcut,
        )
        stream.spec = stream.send(open=opening).spec
        return stream


class States(NamedTuple):
    observations: np.ndarray
    features: np.ndarray
    rewards: np.ndarray
    endings: list[int]


class Stream:
    def __init__(self, stub, slots=1):
        self.slots = slots
        self._requests = queue.SimpleQueue()
        self.call = stub.Simulate(iter(self._requests.get, None), timeout=PATIENCE_SECONDS)
        self.call.add_done_callback(lambda _: self._requests.put(None))

    def post(self, **request):
        self._requests.put(Request(**request))

    def send(self, **request):
        self.post(**request)
        return next(self.call)

    def reset(self, seeds, cmp=0, parameters=()):
        """`seeds` is a list for all slots, or a dict for some."""
        chosen = seeds.items() if isinstance(seeds, dict) else enumerate(seeds)
        slots = [{"slot": i, "seed": s, "cmp": cmp, "parameters": parameters} for i, s in chosen]
        return self._states(self.send(reset={"slots": slots}))

    def step(self, actions):
        return self._states(self.send(step={"actions": np.asarray(actions, "<f4").tobytes()}))

    def close(self):
        self._requests.put(None)
        assert list(self.call) == []

    def _states(self, response):
        states = response.states
        return States(
            np.frombuffer(states.observations, "<f4").reshape(self.slots, -1),
            np.frombuffer(states.features, "<f4").reshape(self.slots, -1),
            np.frombuffer(states.rewards, "<f4"),
            list(states.endings),
        )


def failure(code, call, *arguments, **keywords):
    """The error that a call must end in."""
    try:
        call(*arguments, **keywords)
    except grpc.RpcError as error:
        caught = error
    else:
        raise AssertionError("the call succeeded")
    assert caught.code() == grpc.StatusCode[code], caught.details()
    return caught
