"""Seeded random kills. With `-m soak -s`, the long tests print what they measured."""

import random
import re
import statistics
import time
from collections import Counter

import pytest
from fault_cluster import await_lease, freeze_mid_stream, freezing_case

ENDLESS = ("--epochs", 1_000_000)


def footprint(process):
    """Resident memory that no file backs, in MiB, then threads and open files."""
    status = process.proc("status")
    kibibytes, threads = (
        int(re.search(rf"{k}:\s*(\d+)", status)[1]) for k in ("RssAnon", "Threads")
    )
    return kibibytes / 1024, threads, process.open_files()


def assert_flat(name, samples):
    """Compares the second quarter, when it has warmed up, with the last."""
    quarter = len(samples) // 4
    early, late = (
        [statistics.median(column) for column in zip(*part, strict=True)]
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    shown = "{:.1f} MiB, {:.0f} threads, {:.0f} files".format
    print(f"{name}, over {len(samples)} kills: {shown(*early)}, then {shown(*late)}")
    for before, after, slack in zip(early, late, (4, 6, 6), strict=True):
        assert after <= before + slack


def soak(cluster, kills, seed):
    """The first half may hit the learner. One env server is never hit."""
    chance = random.Random(seed)
    survivor, mortal_address = cluster.envserver(), cluster.reserve_address()
    starters = {
        "learner": lambda: cluster.learner(*ENDLESS),
        "envserver": lambda: cluster.envserver(address=mortal_address),
        "actor 1": lambda: cluster.actor(survivor, mortal_address),
        "actor 2": lambda: cluster.actor(mortal_address, survivor),
    }
    live = {name: start() for name, start in starters.items()}
    victims, samples = Counter(), {"learner": [], "env server": []}

    def await_work(name):
        """So that most kills find their victim at work."""
        role = name.split()[0]
        metric = {"learner": "leases", "envserver": "steps", "actor": "steps"}[role]
        live[name].await_metric(f"roam_{role}_{metric}_total", 1)

    for kill in range(kills):
        spare_learner = kill >= kills // 2
        name = chance.choice([each for each in live if each != "learner" or not spare_learner])
        if chance.random() < 0.8:
            await_work(name)
        time.sleep(chance.uniform(0, 0.1))
        assert all(process.running for process in (survivor, *live.values()))
        live[name].kill()
        live[name] = starters[name]()
        victims[name.split()[0]] += 1
        samples["env server"].append(footprint(survivor))
        if spare_learner:
            samples["learner"].append(footprint(live["learner"]))

    assert set(victims) == {"learner", "envserver", "actor"}
    await_work("learner")
    assert live["learner"].terminate() == 143
    epochs = cluster.epochs_logged() + 2
    live["learner"] = cluster.learner("--epochs", epochs)
    assert [live[name].wait() for name in ("actor 1", "actor 2")] == [0, 0]
    assert live["learner"].terminate() == 0
    cluster.assert_undisturbed(epochs)
    print(f"\n{kills} kills {dict(victims)} in {epochs} epochs")
    return samples


def test_fifteen_kills(cluster):
    soak(cluster, kills=15, seed=1)


@pytest.mark.soak
def test_two_hundred_kills_leave_memory_flat(cluster):
    for name, samples in soak(cluster, kills=200, seed=2).items():
        assert_flat(name, samples)


@pytest.mark.soak
@pytest.mark.parametrize("victim", ["actor", "envserver", "learner"])
def test_a_frozen_peer_is_named_within_15_s(cluster, victim):
    learner, actor, envserver = cluster.trio()
    frozen, witness, naming = freezing_case(victim, learner, actor, envserver)
    logged, start = len(witness.log), time.monotonic()
    frozen.freeze()
    witness.await_log(naming, after=logged)
    print(f"\na frozen {victim} was named after {(seconds := time.monotonic() - start):.1f} s")
    assert seconds < 15


@pytest.mark.soak
@pytest.mark.parametrize("peer_is_frozen", [False, True])
@pytest.mark.parametrize("role", ["actor", "envserver", "learner"])
def test_sigterm_drains_within_10_s(cluster, role, peer_is_frozen):
    learner, actor, envserver = cluster.trio()
    if peer_is_frozen and role == "actor":
        envserver.freeze()
        await_lease(learner)
    elif peer_is_frozen:
        freeze_mid_stream(actor, envserver)
    start = time.monotonic()
    code = {"actor": actor, "envserver": envserver, "learner": learner}[role].terminate()
    seconds = time.monotonic() - start
    peer = "frozen" if peer_is_frozen else "sound"
    print(f"\nthe {role} drained in {seconds:.1f} s, its peer {peer}")
    assert code == (143 if role == "learner" else 0)
    assert seconds < 10
