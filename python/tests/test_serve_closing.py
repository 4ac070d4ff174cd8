"""However a run ends, its environments are closed and their simulators are gone."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from env_client import PATIENCE_SECONDS, Server, wait_until
from small_runs import metrics, write_config


def count(log, event):
    return log.read_text().split().count(event) if log.exists() else 0


def simulators(log):
    """Those that still run. A process that has ended has no command line, even as a zombie."""
    alive = []
    for pid in re.findall(r"pid:(\d+)", log.read_text()):
        with contextlib.suppress(OSError):
            alive += [pid] * Path(f"/proc/{pid}/cmdline").read_text().startswith("sleep")
    return alive


def command(folder, *flags):
    kwargs = {"kind": "Simulated", "log": str(folder / "log")}
    config = write_config(folder, {"id": "toy_envs:make", "kwargs": kwargs, "reuse": "always"})
    return "train", config, "--out", folder / "run", *flags


@contextlib.contextmanager
def endless_run(build_dir, folder, *flags):
    words = [build_dir / "roam", *map(str, command(folder, "--epochs", 100_000, *flags))]
    with subprocess.Popen(words, env=os.environ | {"ROAM_PYTHON": sys.executable}) as process:
        try:
            wait_until(lambda: (folder / "run/metrics.jsonl").exists() and metrics(folder / "run"))
            assert simulators(folder / "log")
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("actors", [0, 1])
def test_at_a_normal_finish(roam, tmp_path, actors):
    roam(*command(tmp_path, "--actors", actors))
    assert count(tmp_path / "log", "closed") == count(tmp_path / "log", "made") > 0


@pytest.mark.parametrize("actors", [0, 1])
def test_on_ctrl_c(build_dir, tmp_path, actors):
    with endless_run(build_dir, tmp_path, "--actors", actors) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 130
    assert count(tmp_path / "log", "closed") == count(tmp_path / "log", "made")
    assert not simulators(tmp_path / "log")


def test_when_roam_is_killed(build_dir, tmp_path):
    with endless_run(build_dir, tmp_path) as process:
        process.kill()
    wait_until(lambda: count(tmp_path / "log", "closed") == count(tmp_path / "log", "made"))


def test_a_second_ctrl_c_kills_the_simulators_of_a_close_that_hangs(build_dir, tmp_path):
    with endless_run(build_dir, tmp_path) as process:
        (tmp_path / "close").touch()
        process.send_signal(signal.SIGINT)
        wait_until(lambda: count(tmp_path / "log", "waiting"))
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 130
    wait_until(lambda: not simulators(tmp_path / "log"))


@pytest.mark.parametrize("gate", ["make", "close"])
def test_a_signal_interrupts_neither_making_nor_closing(tmp_path, gate):
    log = tmp_path / "log"
    with Server("toy_envs:make") as server:
        stream = server.open(2, kwargs={"kind": "Simulated", "log": str(log)}, reuse="never")
        stream.reset([1, 2])
        (tmp_path / gate).touch()
        stream.post(reset={"slots": [{"slot": 0}]})
        wait_until(lambda: count(log, "waiting"))
        server.process.send_signal(signal.SIGINT)
        # The signal has been taken once it is no longer pending.
        status = Path(f"/proc/{server.process.pid}/status")
        wait_until(lambda: re.search(r"ShdPnd:\s0+$", status.read_text(), re.MULTILINE))
        (tmp_path / gate).unlink()
        assert server.process.wait(PATIENCE_SECONDS) == 0
    assert count(log, "closed") == count(log, "made")
    assert not simulators(log)
