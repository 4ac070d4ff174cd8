"""Roles start, stop and are asked how they are."""

import itertools
import signal

from fault_cluster import EPOCHS, SHARDS, await_lease, freeze_mid_stream


def test_roles_start_in_every_order(make_cluster):
    """Side by side. Each role is up, and the actor has tried in vain, before the next starts."""
    clusters = {
        order: make_cluster(epochs=2)
        for order in itertools.permutations(("learner", "actor", "envserver"))
    }
    addresses = {order: cluster.reserve_address() for order, cluster in clusters.items()}
    started = {}
    for turn in range(3):
        for order, cluster in clusters.items():
            match role := order[turn]:
                case "learner":
                    started[order, role] = cluster.learner()
                case "actor":
                    started[order, role] = cluster.actor(addresses[order])
                case "envserver":
                    started[order, role] = cluster.envserver(address=addresses[order])
        for order in clusters if turn < 2 else ():
            sign = r"(learner|env server) 127\S+: " if order[turn] == "actor" else "listening on"
            started[order, order[turn]].await_log(sign)
    for order, cluster in clusters.items():
        cluster.finish(started[order, "learner"], started[order, "actor"])


def test_sigterm_drains_each_role(cluster):
    learner, actor, envserver = cluster.trio()

    # The env server and the actor are told in the middle of a shard, and must see it through.
    freeze_mid_stream(actor, envserver)
    await_lease(learner)
    delivered = learner.metric("roam_learner_shard_seconds_count")
    envserver.signal(signal.SIGTERM)
    actor.thaw()
    assert envserver.wait() == 0
    learner.await_metric("roam_learner_shard_seconds_count", delivered + 1)
    envserver = cluster.envserver(address=envserver.address)
    cluster.advance()

    envserver.freeze()
    await_lease(learner)
    delivered = learner.metric("roam_learner_shard_seconds_count")
    actor.signal(signal.SIGTERM)
    envserver.thaw()
    assert actor.wait() == 0
    learner.await_metric("roam_learner_shard_seconds_count", delivered + 1)
    actor = cluster.actor(envserver)
    cluster.advance()

    assert learner.terminate() == 143
    cluster.assert_mid_run()
    learner = cluster.learner()
    cluster.finish(learner, actor)
    assert learner.terminate() == 0


def test_status_follows_the_run_and_a_late_actor_is_dismissed(cluster):
    learner, envserver = cluster.learner(), cluster.envserver()
    learner.await_log("listening on")
    waiting = cluster.status()
    assert (waiting["state"], waiting["actors"], waiting["epoch"]) == ("waiting", [], 0)

    # Shards finish in order only if there is one at a time.
    actor = cluster.actor(envserver, flags=("--in-flight", 1))
    cluster.advance(3)
    envserver.freeze()
    await_lease(learner)
    status = cluster.status()
    text = cluster.roam("status", "--learner", learner.address)
    assert text.wait() == 0
    epoch = cluster.epochs_logged()
    envserver.thaw()
    expected = {"name": "tiny", "state": "training", "epoch": epoch, "target_epochs": EPOCHS}
    assert (expected | {"shards": SHARDS, "env_steps": 200 * epoch}).items() <= status.items()
    assert status["seconds_left"] > 0
    assert status["entropy_cvar"] <= status["entropy_mean"]
    (listed,) = status["actors"]
    assert listed["name"].endswith(f":{actor.pid}")
    assert listed["name"] in text.log
    assert listed["shard"] == status["shards_done"]
    assert listed["shards_done"] >= SHARDS * epoch + status["shards_done"]

    cluster.finish(learner, actor)
    assert cluster.actor(envserver).wait() == 0
    assert cluster.status()["state"] == "finished"
    assert learner.terminate() == 0
    assert cluster.roam("status", "--learner", learner.address).wait() == 1

    again = cluster.learner()
    assert cluster.actor(envserver).wait() == 0
    cluster.finish(again)


def test_an_actor_gives_up_on_a_learner_only_if_told_to(cluster):
    envserver, learner = cluster.envserver(), cluster.learner()
    learner.await_log("listening on")
    impatient = cluster.actor(envserver, flags=("--give-up-after", 3))
    cluster.advance(1)
    learner.kill()
    patient = cluster.actor(envserver)
    assert impatient.wait() == 1
    assert learner.address in impatient.log.splitlines()[-1]
    cluster.assert_mid_run()
    cluster.finish(cluster.learner(), patient)
