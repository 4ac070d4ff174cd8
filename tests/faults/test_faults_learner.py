"""The learner dies or cannot go on, and no finished epoch is lost."""

import contextlib
import fcntl
import os
import random
import resource
import select
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from fault_process import PATIENCE_SECONDS, wait_until


def checkpoints(cluster):
    return sorted((cluster.run / "checkpoints").glob("*.safetensors"))


def test_is_killed_at_random_moments(cluster):
    chance = random.Random(5)
    learner, actor, _ = cluster.trio()
    for _ in range(3):
        time.sleep(chance.uniform(0, 0.04))
        learner.kill()
        cluster.assert_mid_run()
        learner = cluster.learner()
        cluster.advance(1)
    cluster.finish(learner, actor)


def test_dies_halfway_through_a_checkpoint_and_then_finds_one_corrupt(cluster):
    learner, actor, _ = cluster.trio()
    actor.freeze()
    epoch = cluster.epochs_logged() + 2
    partial = cluster.run / f"checkpoints/epoch-{epoch:06}.safetensors.partial"
    # A pipe in the file's place holds the learner inside the write, so the kill cannot miss.
    os.mkfifo(partial)
    with partial.open("r+b", buffering=0) as pipe:
        room = fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
        actor.thaw()
        assert select.select([pipe], [], [], PATIENCE_SECONDS)[0]
        assert learner.running
        learner.kill()
        written = pipe.read(room)
    partial.unlink()
    partial.write_bytes(written)
    assert 0 < len(written) < checkpoints(cluster)[-1].stat().st_size
    assert cluster.epochs_logged() == epoch

    learner = cluster.learner()
    cluster.advance(3)
    learner.kill()
    cluster.assert_mid_run()
    assert "damaged" not in learner.log

    newest = checkpoints(cluster)[-1]
    content = bytearray(newest.read_bytes())
    content[-100] ^= 1
    newest.write_bytes(content)
    learner = cluster.learner()
    cluster.finish(learner, actor)
    assert f"skipping the damaged checkpoint {newest}" in learner.log


class SmallDisk:
    """A tmpfs in a mount namespace of its own, reached through the process that holds it."""

    error = "No space left on device"

    def __init__(self, cluster, mount_point):
        script = 'mount -t tmpfs -o size=512k none "$0" && echo mounted && exec sleep 3600'
        holder = cluster.start("unshare", "-rm", "sh", "-c", script, mount_point)
        holder.await_log("mounted")
        root = Path(f"/proc/{holder.pid}/root{mount_point}")
        cluster.run, self._ballast = root / "run", root / "ballast"

    @staticmethod
    def is_possible(mount_point):
        trial = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", mount_point]
        return shutil.which("unshare") and not subprocess.run(trial, capture_output=True).returncode

    def fill(self, learner):
        with contextlib.suppress(OSError), self._ballast.open("ab", buffering=0) as file:
            file.write(bytes(2**20))

    def clear(self):
        self._ballast.unlink()


class SizeLimit:
    """Where namespaces are not allowed, writes fail on a limit of the learner's."""

    error = "File too large"

    def fill(self, learner):
        resource.prlimit(learner.pid, resource.RLIMIT_FSIZE, (1000, 1000))

    def clear(self):
        pass


@pytest.fixture
def disk(cluster, tmp_path):
    return SmallDisk(cluster, tmp_path) if SmallDisk.is_possible(tmp_path) else SizeLimit()


def assert_fails_and_keeps_its_epochs(cluster, learner, message):
    assert cluster.status()["state"] == "failed"
    done = int(learner.metric("roam_learner_epoch"))
    assert learner.terminate() == 1
    assert message in learner.log
    assert done > 0
    assert checkpoints(cluster)[-1].name >= f"epoch-{done:06}.safetensors"
    cluster.assert_mid_run()


def test_stops_on_a_full_disk_and_resumes(cluster, disk):
    learner = cluster.learner()
    actor = cluster.actor(cluster.envserver())
    cluster.advance()

    def has_failed():
        disk.fill(learner)  # Again and again, since each old checkpoint frees some room.
        return learner.metric("roam_learner_checkpoint_failures_total") == 1

    wait_until(has_failed, "a write to fail")
    assert_fails_and_keeps_its_epochs(cluster, learner, disk.error)
    assert f"cannot write {cluster.run}" in learner.log
    disk.clear()
    cluster.finish(cluster.learner(), actor)


def test_a_second_learner_on_the_folder_is_refused(cluster):
    learner, actor, _ = cluster.trio()
    actor.freeze()
    second = cluster.roam("learner", cluster.config, "--out", cluster.run, "--listen", 0)
    assert second.wait() == 2
    assert f"{cluster.run} is in use by another learner" in second.log
    cluster.assert_mid_run()
    actor.thaw()
    cluster.finish(learner, actor)


def test_stops_on_a_shard_that_fails_everywhere_and_resumes(make_cluster, tmp_path):
    cluster, poison = make_cluster("gymnasium"), tmp_path / "poison"
    envserver = cluster.python_envserver(variables={"POISON": poison})
    learner, actor = cluster.learner(), cluster.actor(envserver)
    cluster.advance()
    poison.touch()
    learner.await_log(r"shard \d of epoch \d+ failed \d+ times")
    assert_fails_and_keeps_its_epochs(cluster, learner, "ValueError: the rudder broke")

    poison.unlink()
    cluster.finish(cluster.learner(), actor)
