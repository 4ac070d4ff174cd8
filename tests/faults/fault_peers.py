"""An actor and an env server that speak the protocol, except where a test makes them slip."""

import functools
import queue
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from fault_cluster import ROOT
from fault_process import PATIENCE_SECONDS
from google.protobuf import descriptor_pb2, message_factory

from roam_rl.proto import environment_pb2, environment_pb2_grpc

_OPTIONS = [("grpc.enable_http_proxy", 0)]


@functools.cache
def _learner_messages():
    """roam_rl has no stubs for the learner. protoc comes with the interpreter's environment."""
    with tempfile.NamedTemporaryFile() as out:
        words = ["--include_imports", f"--descriptor_set_out={out.name}", "roam/v1/learner.proto"]
        protoc = Path(sys.base_prefix, "bin/protoc")
        subprocess.run([protoc, f"--proto_path={ROOT / 'proto'}", *words], check=True)
        return message_factory.GetMessages(
            descriptor_pb2.FileDescriptorSet.FromString(out.read()).file
        )


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


class FakeActor:
    """One session, a message at a time."""

    def __init__(self, name, learner, envserver):
        self.name, self._envserver = name, envserver
        self._requests = queue.SimpleQueue()
        self._channel = grpc.insecure_channel(learner, _OPTIONS)
        work = self._channel.stream_stream(
            "/roam.v1.LearnerService/Work",
            response_deserializer=_learner_messages()["roam.v1.WorkResponse"].FromString,
        )
        self._call = work(iter(self._requests.get, None), timeout=PATIENCE_SECONDS)

    def send_bytes(self, message):
        self._requests.put(message)

    def send(self, **request):
        self.send_bytes(_learner_messages()["roam.v1.WorkRequest"](**request).SerializeToString())

    def hello(self, version=1):
        self.send(hello={"protocol_version": version, "name": self.name})

    def join(self, spoil=lambda spec: None):
        self.hello()
        settings = next(self._call).welcome.env_settings_json
        with grpc.insecure_channel(self._envserver, _OPTIONS) as channel:
            request = environment_pb2.DescribeRequest(settings_json=settings)
            spec = environment_pb2_grpc.EnvironmentServiceStub(channel).Describe(request).spec
        spoil(spec)
        self._spec = _learner_messages()["roam.v1.EnvSpec"].FromString(spec.SerializeToString())
        self.send(spec=self._spec)

    def take_lease(self):
        """Returns its ticket, and trajectories of zeros that would pass every check."""
        self.join()
        lease = next(response.lease for response in self._call if response.HasField("lease"))
        features = len(self._spec.features)
        floats = self._spec.observation.shape[0] + self._spec.action.shape[0] + features + 1
        each = 4 * (floats * lease.plan.horizon + features) + lease.plan.horizon
        left = lease.plan.trajectories - lease.ticket.shard * lease.plan.shard_size
        return lease.ticket, bytes(each * min(lease.plan.shard_size, left))

    def answer(self, ticket, data, checksum=None):
        checksum = crc32c(data) if checksum is None else checksum
        self.send(answer={"ticket": ticket, "checksum": checksum})
        self.send(chunk={"data": data, "last": True})

    def await_dismissal(self):
        """Returns the status code's name."""
        try:
            for _ in self._call:
                pass
        except grpc.RpcError:
            pass
        self._requests.put(None)
        code = self._call.code()
        self._channel.close()
        return code.name


class FakeEnvServer:
    """Passes calls on to a real server. Each function put in `slips` spoils one step's answer.

    A slip takes the response, and changes it or returns the bytes to send in its place. It
    has gRPC's default options, and so does not invite pings.
    """

    def __init__(self, real):
        self.slips = queue.SimpleQueue()
        self.closing = threading.Event()
        self._channel = grpc.insecure_channel(real, _OPTIONS)
        self._real = environment_pb2_grpc.EnvironmentServiceStub(self._channel)
        methods = {
            "Describe": grpc.unary_unary_rpc_method_handler(
                self._describe, environment_pb2.DescribeRequest.FromString
            ),
            "Simulate": grpc.stream_stream_rpc_method_handler(
                self._simulate, environment_pb2.SimulateRequest.FromString
            ),
        }
        handler = grpc.method_handlers_generic_handler("roam.v1.EnvironmentService", methods)
        self._server = grpc.server(ThreadPoolExecutor(8), [handler])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def close(self):
        self.closing.set()
        self._server.stop(None).wait()
        self._channel.close()

    def _describe(self, request, context):
        spec = self._real.Describe(request).spec
        return environment_pb2.DescribeResponse(spec=spec).SerializeToString()

    def _simulate(self, requests, context):
        for index, response in enumerate(self._real.Simulate(requests)):
            response.ClearField("accepts_pings")
            # After the Open, the Reset and one Step.
            slip = self.slips.get() if index == 3 and not self.slips.empty() else lambda _: None
            yield slip(response) or response.SerializeToString()
