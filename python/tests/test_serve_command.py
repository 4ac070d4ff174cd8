"""The server as a process."""

import signal
import subprocess

import pytest
from env_client import PATIENCE_SECONDS, SERVE, TESTS, Server, failure, wait_until
from grpc_health.v1 import health_pb2, health_pb2_grpc


def refusal(*arguments, cwd=TESTS):
    result = subprocess.run(
        [*SERVE, *arguments], cwd=cwd, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert result.stdout == ""
    return result


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_prints_only_its_address_and_stops_cleanly_even_within_a_step(stop, tmp_path):
    log = tmp_path / "log"
    with Server("toy_envs:make", listen=":0") as server:
        stream = server.open(kwargs={"kind": "Faulty", "fault": "hang", "at": 9, "log": str(log)})
        stream.reset([1])
        for _ in range(8):
            stream.step([0, 0])
        stream.post(step={"actions": bytes(8)})
        wait_until(lambda: "hanging" in log.read_text())

        server.process.send_signal(stop)
        assert server.process.wait(PATIENCE_SECONDS) == 0
        assert server.process.stdout.read() == ""
        assert "noise on standard output" in server.log
        assert "noise from a C library" in server.log
        assert "Traceback" not in server.log
    assert log.read_text().count("made") == log.read_text().count("closed")


def test_a_signal_to_a_forked_worker_ends_only_the_worker(tmp_path):
    log = tmp_path / "log"
    with Server("toy_envs:make") as server:
        server.describe(kwargs={"kind": "Forking", "log": str(log)})
        assert set(log.read_text().split()) == {"made", f"worker:{-signal.SIGTERM}"}


def test_answers_health_checks(toys):
    answer = health_pb2_grpc.HealthStub(toys.channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == health_pb2.HealthCheckResponse.SERVING


def test_does_not_share_a_port(toys):
    result = refusal("CartPole-v1", "--listen", toys.address)
    assert result.returncode == 1
    assert f"cannot listen on {toys.address}" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("CartPole-v1", "--listen"),
        ("CartPole-v1 --listen 70000", "expected HOST:PORT"),
        # With an unknown id, nothing would listen even if the guard were gone.
        ("Unknown-v0 --listen 0.0.0.0:0", "add --insecure"),
        ("Unknown-v0 --listen 0 --metrics 0.0.0.0:0", "--metrics: other machines could reach"),
        ("CartPole-v1 --listen 0 --hang-seconds nan", "expected at least 0"),
        ("CartPole-v1 --listen 0 --token-file absent", "cannot read absent"),
        ("CartPole-v1 --listen 0 --token-file toy_envs.py", "expected a token of 16 to 1024"),
        ("CartPole-v1 --listen 0 --tls-cert toy_envs.py", "go together"),
        ("CartPole-v1 --listen 0 --tls-cert toy_envs.py --tls-key toy_envs.py", "expected a PEM"),
        ("CartPole-v1 --listen 0 --mtls", "--mtls needs"),
        ("CartPol-v1 --listen 0", "did you mean 'CartPole-v1'?"),
        ("absent:make --listen 0", "there is no module 'absent'"),
        ("toy_envs:maek --listen 0", "did you mean 'make'?"),
        ("toy_envs:SPACES --listen 0", "is a dict; expected a function or class"),
        ("CartPole-v1 --listen 0 --feature-function features", "expected MODULE:FUNCTION"),
    ],
)
def test_bad_usage_exits_with_2(arguments, message):
    result = refusal(*arguments.split())
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("line", ["import a_missing_dependency", "raise SystemExit(0)"])
def test_shows_where_the_users_module_failed(line, tmp_path):
    (tmp_path / "broken.py").write_text(line)
    result = refusal("broken:make", "--listen", "0", cwd=tmp_path)
    assert result.returncode == 2
    assert 'broken.py", line 1' in result.stderr
    assert line in result.stderr


def test_serves_an_id_that_a_module_registers_and_prefers_pythonpath(tmp_path):
    (tmp_path / "toy_envs.py").write_text("raise ValueError('the namesake was imported')")
    with Server("toy_envs:Toy-v0", cwd=tmp_path, env={"PYTHONPATH": str(TESTS)}) as server:
        stream = server.open()
        stream.reset([1])
        assert [stream.step([0, 0]).endings for _ in range(3)] == [[0], [0], [2]]


@pytest.mark.parametrize("key", ["id", "feature_function"])
def test_settings_never_choose_the_code(toys, key):
    error = failure("INVALID_ARGUMENT", toys.describe, **{key: "toy_envs:unseeded"})
    assert error.details().startswith(f"env.{key}: this server was started with ")
