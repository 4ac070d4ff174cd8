"""Long pauses that are nobody's fault: Ctrl-Z, a machine's sleep, and a slow step."""

import contextlib
import os
import re
import signal
import time

import pytest
from fault_cluster import set_trap, settings
from fault_peers import FakeEnvServer

pytestmark = pytest.mark.slow

# Longer than the deadlines below, and than pings take to give a peer up.
PAUSE_SECONDS = 15
DEADLINES = settings(step_deadline_seconds=8, lease_timeout_seconds=8)


def test_a_suspended_run_goes_on_and_blames_nobody(make_cluster, tmp_path):
    """Side by side. Ctrl-Z stops only roam itself, and a sleep its children too."""
    cases = []
    for actors, with_children in ((0, False), (0, True), (1, False), (1, True)):
        cluster, trap = make_cluster("gymnasium", epochs=5), tmp_path / f"trap{len(cases)}"
        train = cluster.train("--actors", actors, *DEADLINES, variables={"TRAP": trap})
        set_trap(trap, 3)
        stopped = [*(train.children() if with_children else ()), train.pid]
        for pid in stopped:
            os.kill(pid, signal.SIGSTOP)
        assert cluster.epochs_logged() < cluster.epochs
        cases.append((cluster, train, stopped))
    time.sleep(PAUSE_SECONDS)
    for cluster, train, stopped in cases:
        for pid in reversed(stopped):
            os.kill(pid, signal.SIGCONT)
        assert train.wait() == 0
        cluster.assert_undisturbed()
        assert not re.search("no answer|no progress|starting another|exiting", train.log)


def test_a_server_with_grpcs_default_options_may_take_long_over_a_step(cluster):
    real = cluster.envserver()
    real.await_log("listening on")
    with contextlib.closing(FakeEnvServer(real.address)) as fake:
        # A third ping would come within this.
        fake.slips.put(lambda _: time.sleep(20))
        learner, actor = cluster.learner(), cluster.actor(fake)
        cluster.finish(learner, actor)
    assert fake.slips.empty()
    assert learner.metric("roam_learner_repeated_leases_total") == 0
