"""Tokens and TLS, between real processes. Nothing here listens beyond loopback."""

import socket
import sys

import grpc
import pytest
from fault_certificates import Authority
from fault_cluster import ROAM
from grpc_health.v1 import health_pb2, health_pb2_grpc

TOKEN = "the-right-token-0123456789"
WRONG = "the-wrong-token-0123456789"


@pytest.fixture
def every_interface():
    """Its port is taken on loopback, so not even a broken guard would lead to a listener."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        yield f"0.0.0.0:{taken.getsockname()[1]}"


def test_listening_beyond_loopback_needs_a_token(cluster, every_interface):
    learner = (ROAM, "learner", cluster.config, "--out", cluster.run)
    nobody = cluster.reserve_address()
    refused = [
        cluster.start(*words, every_interface, variables={"ROAM_TOKEN": ""})
        for words in (
            (*learner, "--listen"),
            (ROAM, "envserver", "--listen"),
            (ROAM, "actor", "--learner", nobody, "--envserver", nobody, "--metrics"),
            (sys.executable, "-m", "roam_rl.serve", "CartPole-v1", "--listen"),
        )
    ]
    short = cluster.envserver(variables={"ROAM_TOKEN": "much-too-short"})
    for process in refused:
        assert process.wait() == 2
        assert "token" in process.log
        assert "--insecure" in process.log
    assert short.wait() == 2
    assert "much-too-short" not in short.log


def test_only_the_token_gets_in_and_it_shows_nowhere(cluster, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    right, wrong = {"ROAM_TOKEN": TOKEN}, {"ROAM_TOKEN": WRONG}
    learner = cluster.learner("--token-file", tmp_path / "token", variables=wrong)
    native = cluster.envserver(variables=wrong | {"ROAM_TOKEN_FILE": tmp_path / "token"})
    python = cluster.python_envserver(variables=right)
    for server in (learner, native, python):
        server.await_log("listening on|serving")

    strangers = [
        cluster.actor(native, variables=wrong),
        cluster.roam("status", "--learner", learner.address),
        cluster.roam("check-env", native.address, variables=wrong),
        cluster.roam("check-env", python.address),
    ]
    for stranger in strangers:
        assert stranger.wait() == 1
        assert "token" in stranger.log
    assert learner.metric("roam_learner_bad_peers_total", reason="token") == 2
    for server in (native, python):
        assert server.metric("roam_envserver_bad_peers_total", reason="token") >= 1
        assert server.metric("roam_envserver_resets_total") == 0
    for server in (learner, native):
        with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert answer.status == answer.SERVING

    actor = cluster.actor(native, variables=right)
    cluster.advance()
    shown = [actor.metrics_page()]
    cluster.finish(learner, actor)
    shown += [server.metrics_page() for server in (learner, native, python)]
    shown += [process.log for process in cluster.processes]
    shown += [file.read_text("latin-1") for file in cluster.run.rglob("*") if file.is_file()]
    assert not any(secret in text for text in shown for secret in (TOKEN, WRONG))


def test_local_children_get_a_private_token_off_their_command_lines(make_cluster, tmp_path):
    """The user's own security variables, which are meant for a fleet, must not trip them up."""
    cluster = make_cluster("gymnasium")
    authority = Authority(tmp_path, "ca")
    _, certificate, _, key = authority.issue("host", host="roam.invalid")
    (tmp_path / "token").write_text(TOKEN)
    cluster.variables |= {"ROAM_TOKEN_FILE": tmp_path / "token", "ROAM_TLS_CA": authority.file}
    cluster.variables |= {"ROAM_TLS_CERT": certificate, "ROAM_TLS_KEY": key}
    train = cluster.train("--actors", 1)
    cluster.advance(1)
    train.freeze()
    children = train.children()
    assert len(children) == 2
    (actor,) = (words for words in children.values() if "actor" in words)
    address = actor[actor.index("--envserver") + 1]
    stranger = cluster.roam(
        "check-env", address, variables=dict.fromkeys(cluster.variables.keys() - {"PYTHONPATH"}, "")
    )
    assert stranger.wait() == 1
    assert "token" in stranger.log
    assert not any(TOKEN in word for words in children.values() for word in words)
    train.thaw()
    assert train.wait() == 0
    cluster.assert_undisturbed()


def reaches(address, authority=None, identity=None):
    """Whether a health check gets through, with TLS if `authority` is given."""
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    if authority:
        chain, key = (file.read_bytes() for file in identity[1::2]) if identity else (None, None)
        credentials = grpc.ssl_channel_credentials(authority.file.read_bytes(), key, chain)
        channel = grpc.secure_channel(address, credentials, options)
    else:
        channel = grpc.insecure_channel(address, options)
    with channel:
        call = health_pb2_grpc.HealthStub(channel).Check.future(health_pb2.HealthCheckRequest())
        return call.code() == grpc.StatusCode.OK


@pytest.fixture
def ours(tmp_path):
    return Authority(tmp_path, "our-ca")


@pytest.fixture
def theirs(tmp_path):
    return Authority(tmp_path, "their-ca")


def test_tls_is_demanded_and_the_servers_certificate_checked(make_cluster, ours, theirs):
    cluster = make_cluster(epochs=2)
    identity = ours.issue("fleet", host="fleet.invalid")
    learner, envserver = cluster.learner(*identity), cluster.envserver(*identity)
    for server in (learner, envserver):
        server.await_log("listening on")
        assert not reaches(server.address)

    named = ("--tls-name", "fleet.invalid")
    doubters = [
        cluster.roam("status", "--learner", learner.address, *flags)
        for flags in (("--tls-ca", theirs.file, *named), ("--tls-ca", ours.file))
    ]
    assert [doubter.wait() for doubter in doubters] == [1, 1]
    cluster.finish(learner, cluster.actor(envserver, flags=("--tls-ca", ours.file, *named)))


def test_mutual_tls_admits_only_clients_of_the_authority(make_cluster, ours, theirs):
    cluster = make_cluster("gymnasium", epochs=2)
    _, certificate, _, key = ours.issue("member")
    cluster.variables |= {"ROAM_TLS_CERT": certificate, "ROAM_TLS_KEY": key}
    cluster.variables |= {"ROAM_TLS_CA": ours.file, "ROAM_MTLS": 1}
    learner, native, python = cluster.learner(), cluster.envserver(), cluster.python_envserver()
    one_sided = cluster.python_envserver(variables={"ROAM_MTLS": ""})
    friend, stranger = ours.issue("friend"), theirs.issue("stranger")
    for server in (learner, native, python, one_sided):
        server.await_log("listening on|serving")
        assert reaches(server.address, ours, friend)
        assert reaches(server.address, ours) == (server is one_sided)
        assert not reaches(server.address)
    for server in (learner, native, python):
        assert not reaches(server.address, ours, stranger)
    cluster.finish(learner, cluster.actor(python))
