"""Actors and env servers die, freeze, crawl and hang, and the run comes out the same."""

import os
import re
import signal

from fault_cluster import await_lease, freezing_case, set_trap, settings
from fault_process import wait_until


def test_an_actor_is_killed_with_a_shard_and_others_come_later(cluster):
    learner, actor, envserver = cluster.trio()
    actor.freeze()
    await_lease(learner)
    actor.kill()
    learner.await_log(rf"dropped actor '\S+:{actor.pid}'")
    learner.await_log("waiting for an actor", after=len(learner.log))
    assert learner.metric("roam_learner_actors") == 0
    cluster.assert_mid_run()

    cluster.finish(learner, cluster.actor(envserver), cluster.actor(envserver))
    assert learner.metric("roam_learner_repeated_leases_total") >= 1


def test_a_late_env_server_gets_load_and_takes_over_from_a_killed_one(make_cluster, tmp_path):
    """The run gets its end only after the faults, so that it cannot outrun them."""
    cluster = make_cluster("gymnasium", epochs=100_000)
    first = cluster.python_envserver(variables={"TRAP": tmp_path / "trap"})
    late_address = cluster.reserve_address()
    learner, actor = cluster.learner(), cluster.actor(first, late_address)
    cluster.advance()
    with first.slowed():
        late = cluster.python_envserver(address=late_address)
        late.await_metric("roam_envserver_steps_total", 1)
    set_trap(tmp_path / "trap", 600)
    logged = len(actor.log)
    first.kill()
    actor.await_log(re.escape(f"env server {first.address}: "), after=logged)
    cluster.advance()

    assert learner.terminate() == 143
    cluster.epochs = cluster.epochs_logged() + 2
    cluster.finish(cluster.learner("--epochs", cluster.epochs), actor)


def test_a_slow_actor_is_kept_and_a_straggler_overtaken(cluster):
    learner, slow, envserver = cluster.trio()
    with slow.slowed():
        cluster.advance(1)
    assert learner.metric("roam_learner_dropped_actors_total") == 0
    slow.freeze()
    await_lease(learner)
    other = cluster.actor(envserver)
    cluster.advance(1)
    slow.thaw()  # Its answer now comes too late.
    cluster.assert_mid_run()
    cluster.finish(learner, slow, other)
    assert learner.metric("roam_learner_repeated_leases_total") >= 1


def test_a_frozen_peer_of_each_kind_is_named_and_may_come_back(make_cluster):
    """Side by side, since each takes a keepalive's timeout."""
    cases = []
    for victim in ("actor", "envserver", "learner"):
        cluster = make_cluster()
        learner, actor, envserver = cluster.trio()
        frozen, witness, naming = freezing_case(victim, learner, actor, envserver)
        cases.append((cluster, learner, actor, frozen, witness, naming, len(witness.log)))
        frozen.freeze()

    for cluster, _, _, frozen, witness, naming, logged in cases:
        witness.await_log(naming, after=logged)
        cluster.assert_mid_run()
        frozen.thaw()
    for cluster, learner, actor, *_ in cases:
        cluster.finish(learner, actor)


def test_a_step_hangs_and_its_actor_moves_to_another_server(make_cluster, tmp_path):
    cluster = make_cluster("gymnasium")
    doomed = cluster.python_envserver("--hang-seconds", 3, variables={"TRAP": tmp_path / "trap"})
    sound = cluster.python_envserver()
    for server in (doomed, sound):
        server.await_log("serving")
    learner = cluster.learner(*settings(step_deadline_seconds=3))
    actor = cluster.actor(doomed, sound)
    cluster.advance()
    set_trap(tmp_path / "trap", 600)
    cluster.assert_mid_run()

    cluster.finish(learner, actor)
    assert f"env server {doomed.address}: no answer within 3 s" in actor.log
    assert doomed.wait() == 1
    assert "in spring_traps" in doomed.log


def test_an_actor_is_kept_through_a_slow_step_and_dropped_in_a_hung_one(make_cluster, tmp_path):
    """The step deadline is far off, so this is the learner's doing."""
    cluster = make_cluster("gymnasium")
    trapped = cluster.python_envserver(variables={"TRAP": tmp_path / "trap"})
    learner, stuck = cluster.learner(*settings(lease_timeout_seconds=4)), cluster.actor(trapped)
    cluster.advance()
    set_trap(tmp_path / "trap", 1)
    set_trap(tmp_path / "trap", 600)
    assert "dropped" not in learner.log
    sound = cluster.python_envserver()
    learner.await_log(rf"dropped actor '\S+:{stuck.pid}': no progress for 4 s")
    cluster.assert_mid_run()
    cluster.finish(learner, cluster.actor(sound))


def test_local_children_are_replaced_when_killed_or_stopped(cluster):
    train = cluster.train("--actors", 1)

    def child(role):
        return next((pid for pid, words in train.children().items() if role in words), None)

    for role, number in (("envserver", signal.SIGKILL), ("actor", signal.SIGSTOP)):
        cluster.advance(3)
        victim = child(role)
        os.kill(victim, number)
        cluster.assert_mid_run()
        wait_until(lambda: child(role) not in (None, victim), f"another {role}")  # noqa: B023
    assert train.wait() == 0
    cluster.assert_undisturbed()
