"""A tiny run whose roles are separate processes, and the undisturbed run that it must equal."""

import json
import os
import re
import socket
import sys
from pathlib import Path

from fault_process import Process, wait_until

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ROAM = Path(os.environ.get("ROAM_BUILD_DIR", ROOT / "build/cpu")).absolute() / "roam"

EPOCHS = 25
SHARDS = 4
_TINY = {
    "name": "tiny",
    "threads": 1,
    "device": "cpu",
    "algorithm": {"k": 5, "alpha": 0.5, "max_steps": 2, "learning_rate": 1e-3},
    "rollout": {"trajectories": 20, "horizon": 10, "group_size": 5, "shard_size": 5},
    "policy": {"hidden": [16, 16], "prefit": {"steps": 0}},
    "logging": {"heatmap_episodes": 2},
}
_TOY = "fault_envs:Drifter"
CONFIGS = {
    "slope": _TINY | {"extends": "slope"},
    "gymnasium": _TINY | {"env": {"type": "gymnasium", "id": _TOY}},
}
_TIMINGS = ("seconds", "phase_seconds", "peak_memory_bytes")


def settings(**learner_keys):
    return [word for k, v in learner_keys.items() for word in ("--set", f"learner.{k}={v}")]


def outcome(run):
    """All that must not depend on how the run went."""
    lines = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    return {
        "epochs": [line["epoch"] for line in lines],
        "metrics": [{k: v for k, v in line.items() if k not in _TIMINGS} for line in lines],
        "policy": (run / "policy.safetensors").read_bytes(),
    }


class Cluster:
    """Starts roles, with `variables` in their environment, and ends them when it is closed."""

    def __init__(self, folder, kind, epochs, undisturbed):
        folder.mkdir(exist_ok=True)
        self.config = folder / "tiny.yaml"
        self.config.write_text(json.dumps(CONFIGS[kind] | {"epochs": epochs}))
        self.epochs = epochs
        self.run = folder / "run"
        self.variables = {"ROAM_PYTHON": sys.executable, "PYTHONPATH": HERE}
        self.processes = []
        self._kind, self._undisturbed = kind, undisturbed
        self._reserved = []
        self.learner_address = self.reserve_address()

    def close(self):
        for process in self.processes:
            process.kill()
        for process in self.processes[-12:]:  # pytest shows this if the test failed.
            print(f"--- {process.pid}:", *process.words[1:], f"\n{process.log[-4000:]}")
        for each in self._reserved:
            each.close()

    def reserve_address(self):
        """A server may listen on it again and again, but no other program is given the port."""
        holder = socket.socket()
        self._reserved.append(holder)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    def start(self, *words, variables=None, prefix=()):
        process = Process([*prefix, *words], self.variables | (variables or {}))
        self.processes.append(process)
        return process

    def roam(self, *words, **options):
        return self.start(ROAM, *words, **options)

    def train(self, *flags, **options):
        return self.roam("train", self.config, "--out", self.run, *flags, **options)

    def learner(self, *flags, linger="inf", **options):
        """It lingers, so that a test can read its last metrics."""
        words = ("learner", self.config, "--out", self.run, "--linger", linger, *flags)
        return self._server((ROAM, *words), self.learner_address, options)

    def envserver(self, *flags, address=None, **options):
        return self._server((ROAM, "envserver", "--threads", 1, *flags), address, options)

    def python_envserver(self, *flags, address=None, **options):
        return self._server((sys.executable, "-m", "roam_rl.serve", _TOY, *flags), address, options)

    def _server(self, words, address, options):
        address = address or self.reserve_address()
        process = self.start(*words, "--listen", address, "--metrics", 0, **options)
        process.address = address
        return process

    def actor(self, *envservers, flags=(), **options):
        """`envservers` are processes or addresses."""
        given = [w for each in envservers for w in ("--envserver", getattr(each, "address", each))]
        words = ("actor", "--learner", self.learner_address, *given, "--metrics", 0, *flags)
        return self.roam(*words, **options)

    def trio(self, *learner_flags):
        """A learner, an actor and an env server, a few epochs into the run."""
        envserver = self.envserver()
        roles = self.learner(*learner_flags), self.actor(envserver), envserver
        self.advance()
        return roles

    def status(self):
        """A fresh process, so it takes a moment."""
        asker = self.roam("status", "--learner", self.learner_address, "--json")
        assert asker.wait() == 0, asker.log
        return json.loads(asker.log)

    def epochs_logged(self):
        try:
            return (self.run / "metrics.jsonl").read_bytes().count(b"\n")
        except FileNotFoundError:
            return 0

    def advance(self, epochs=2):
        """Fails if the run has fewer left, so it also shows that a fault came mid-run."""
        wanted = self.epochs_logged() + epochs
        assert wanted <= self.epochs, "the run is over too soon"
        wait_until(lambda: self.epochs_logged() >= wanted, f"epoch {wanted}")

    def assert_mid_run(self):
        assert 0 < self.epochs_logged() < self.epochs - 1

    def finish(self, learner, *actors):
        """Waits for the end, which must be the undisturbed run's. The learner lingers on."""
        for actor in actors:
            assert actor.wait() == 0
        learner.await_metric("roam_learner_finished", 1)
        self.assert_undisturbed()

    def assert_undisturbed(self, epochs=None):
        epochs = epochs or self.epochs
        got = outcome(self.run)
        assert got["epochs"] == list(range(1, epochs + 1))
        assert got == self._undisturbed(self._kind, epochs)
        assert not list(self.run.rglob("*.partial"))


def await_lease(learner):
    """For a run whose only actor is held up: waits until it has a shard that it cannot deliver."""

    def held():
        leases = learner.metric("roam_learner_leases_total")
        repeated = learner.metric("roam_learner_repeated_leases_total")
        return leases, leases - repeated > learner.metric("roam_learner_shard_seconds_count")

    # Twice, since an answer may have been on its way.
    wait_until(lambda: (first := held())[1] and first == held(), "a lease")


def freeze_mid_stream(actor, envserver):
    def caught():
        actor.thaw()
        wait_until(lambda: envserver.metric("roam_envserver_streams"), "a stream")
        actor.freeze()
        return envserver.metric("roam_envserver_streams")

    wait_until(caught, "a stream that stays open")


def set_trap(trap, seconds):
    """Returns once a step has begun to sleep."""
    trap.with_suffix(".new").write_text(str(seconds))
    trap.with_suffix(".new").rename(trap)
    wait_until(lambda: not trap.exists(), "a step to spring the trap")


def freezing_case(victim, learner, actor, envserver):
    """The process to freeze, the one that must notice, and the pattern of its words."""
    return {
        "actor": (actor, learner, rf"dropped actor '\S+:{actor.pid}': "),
        "envserver": (envserver, actor, re.escape(f"env server {envserver.address}: ")),
        "learner": (learner, actor, re.escape(f"learner {learner.address}: ")),
    }[victim]
