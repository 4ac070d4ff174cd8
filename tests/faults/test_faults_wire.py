"""Peers that break the protocol are dropped and counted, and the run goes on.

Each slip comes in another epoch, since three on one shard would rightly end the run.
"""

import contextlib
import re
import struct

from fault_cluster import settings
from fault_peers import FakeActor, FakeEnvServer

NAN = struct.pack("<f", float("nan"))


def another_protocol(fake):
    fake.hello(version=99)


def no_hello(fake):
    fake.send(progress={"steps": 1})


def another_spec(fake):
    fake.join(lambda spec: spec.features.append("extra"))


def another_ticket(fake):
    ticket, data = fake.take_lease()
    ticket.run_id = "an earlier run"
    fake.answer(ticket, data)


def too_short(fake):
    ticket, data = fake.take_lease()
    fake.answer(ticket, data[:-1])


def too_long(fake):
    ticket, data = fake.take_lease()
    fake.answer(ticket, data + b"\0")


def bad_checksum(fake):
    fake.answer(*fake.take_lease(), checksum=1)


def not_a_number(fake):
    ticket, data = fake.take_lease()
    fake.answer(ticket, NAN + data[4:])


def silence(fake):
    fake.take_lease()


def test_bad_actors(make_cluster):
    cluster = make_cluster(epochs=40)
    learner, actor, envserver = cluster.trio(*settings(lease_timeout_seconds=3))
    for slip, reason, complaint in (
        (another_protocol, "mismatch", "protocol version 99"),
        (no_hello, "protocol", "expected Hello"),
        (another_spec, "mismatch", "features"),
        (another_ticket, "protocol", "another run"),
        (too_short, "protocol", "bytes of trajectories"),
        (too_long, "protocol", "longer than"),
        (bad_checksum, "protocol", "checksum"),
        (not_a_number, "protocol", "NaN"),
        (silence, "silent", "no progress"),
    ):
        with envserver.slowed():
            logged = len(learner.log)
            counted = learner.metric("roam_learner_bad_peers_total", reason=reason)
            fake = FakeActor(slip.__name__, learner.address, envserver.address)
            slip(fake)
            assert fake.await_dismissal() not in ("OK", "DEADLINE_EXCEEDED"), slip.__name__
            name = r"\S+" if slip is no_hello else f"'{slip.__name__}'"
            learner.await_log(rf"(dropped|refused) actor {name}: .*{complaint}", after=logged)
            learner.await_metric("roam_learner_bad_peers_total", counted + 1, reason=reason)
        cluster.advance(1)
    cluster.assert_mid_run()
    cluster.finish(learner, actor)


def test_bad_env_servers(make_cluster):
    cluster = make_cluster(epochs=40)

    def spoil(field, change):
        return lambda r: setattr(r.states, field, change(getattr(r.states, field)))

    def stay_silent(_):
        fake.closing.wait()

    real = cluster.envserver()
    learner = cluster.learner(*settings(step_deadline_seconds=2))
    real.await_log("listening on")
    with contextlib.closing(FakeEnvServer(real.address)) as fake:
        actor = cluster.actor(fake)
        for slip, complaint in (
            (lambda _: b"\xff\xff\xff", ""),
            (spoil("observations", lambda old: old[:-4]), "observations"),
            (spoil("features", lambda old: old + old), "features"),
            (spoil("observations", lambda old: NAN + old[4:]), "(?i:nan)"),
            (spoil("endings", lambda old: b"\x09" + old[1:]), "unknown reason"),
            (lambda response: response.picture.SetInParent(), "expected"),
            (stay_silent, "no answer within 2 s"),
        ):
            cluster.advance(1)
            logged = len(actor.log)
            counted = actor.metric("roam_actor_rpc_errors_total", peer="envserver")
            fake.slips.put(slip)
            actor.await_log(rf"env server {re.escape(fake.address)}: .*{complaint}", after=logged)
            actor.await_metric("roam_actor_rpc_errors_total", counted + 1, peer="envserver")
        cluster.assert_mid_run()
        cluster.finish(learner, actor)
    assert learner.metric("roam_learner_repeated_leases_total") >= 7
