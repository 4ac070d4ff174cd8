"""`roam_rl.train` and `roam_rl.finetune`, on the real program."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from env_client import PATIENCE_SECONDS
from gymnasium.envs.registration import EnvSpec
from small_runs import SMALL, SMALL_EVALUATION, metrics, small_preset

import roam_rl

pytestmark = pytest.mark.usefixtures("user")

SLOPE = SMALL | {"extends": "slope"}
BRIEF = {"threads": 1, "rollout.horizon": 20, "policy.hidden": [8]}
SLIDER = """
<mujoco>
  <worldbody><body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1"/></body></worldbody>
  <actuator><motor joint="x" ctrlrange="-5 5"/></actuator>
</mujoco>
"""
SCRIPT = """
import json, sys
import gymnasium, numpy as np, roam_rl
from numpy.random import uniform

class Line(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-9, 9, (1,))
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.normal(size=1).astype(np.float32)
        return self.x, {}
    def step(self, action):
        assert uniform() < 1 and "left" in {"left", "right", "up", "down"}
        self.x = (self.x + STEP * action).clip(-9, 9)
        return self.x, 0.0, False, False, {}

STEP, epochs, config = json.loads(sys.argv[1])
gymnasium.register("Line-v0", entry_point="__main__:Line")
config["env"]["id"] = "Line-v0"
Line.action_space.sample()
print(roam_rl.train(config, epochs=epochs).path)
"""


def gymnasium_config(factory):
    return SMALL | {"env": {"id": factory, "evaluation": SMALL_EVALUATION}}


def make_pendulum(g=10.0):
    return gymnasium.make("Pendulum-v1", g=g)


def policy_bytes(run):
    return Path(run, "policy.safetensors").read_bytes()


def is_running(process):
    with contextlib.suppress(FileNotFoundError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def children(process):
    files = Path(f"/proc/{process}/task").glob("*/children")
    return {int(child) for file in files for child in file.read_text().split()}


def test_every_kind_of_config_gives_the_commands_run(roam, user):
    file = small_preset(user, "slope")
    roam("train", file, "--seed=3", "--out=shell")
    dotted = {
        f"{section}.{key}": value
        for section in ("algorithm", "rollout", "policy", "logging")
        for key, value in SMALL[section].items()
    }
    runs = [
        roam_rl.train(file, seed=3),
        roam_rl.train(SLOPE, seed=np.int64(3)),
        roam_rl.train("slope", epochs=2, seed=3, settings=dotted, out=Path("-my run é")),
    ]
    assert [run.path for run in runs] == [
        user / name for name in ("runs/config-3", "runs/slope-3", "-my run é")
    ]
    assert {policy_bytes(run) for run in runs} == {policy_bytes("shell")}


def test_an_id_or_a_model_needs_only_a_budget(roam, user):
    (user / "slider.xml").write_text(SLIDER)
    for config, name in (("Pendulum-v1", "Pendulum-v1-0"), ("slider.xml", "slider-0")):
        run = roam_rl.train(config, steps=2000, settings=BRIEF)
        assert run.path == user / "runs" / name
        assert 1500 < run.metrics[-1]["env_steps"] <= 2000
        sets = [f"--set={key}={value}" for key, value in BRIEF.items()]
        roam("train", config, "--steps=2000", *sets, f"--out=shell/{name}")
        assert policy_bytes(run) == policy_bytes(f"shell/{name}")
        assert "factories" not in (run.path / "config.yaml").read_text()

    tuned = roam_rl.finetune("runs/Pendulum-v1-0", task="reward", steps=1000)
    assert 500 < tuned.metrics[-1]["env_steps"] <= 1000


@pytest.mark.parametrize(
    ("id", "entry_point"),
    [
        ("Moon-v0", "gymnasium.envs.classic_control:PendulumEnv"),
        ("Moon", make_pendulum),
        ("Pendulum-v1", "gymnasium.envs.classic_control:PendulumEnv"),
    ],
)
def test_an_id_means_what_this_process_registered(monkeypatch, id, entry_point):
    spec = EnvSpec(id, entry_point, max_episode_steps=17, kwargs={"g": 1.6})
    monkeypatch.setitem(gymnasium.registry, id, spec)
    run = roam_rl.train(id, steps=2000, settings={"threads": 1})
    assert run.path.name == f"{id}-0"
    assert run.metrics[-1]["episode_length"] == 17


def test_a_run_has_its_metrics_policy_and_evaluation(roam):
    run = roam_rl.train(SLOPE)
    assert run.metrics == metrics(run.path)
    assert len(run.metrics) == 2
    printed = roam("eval", run.path, "--episodes=5", "--seed=1", "--weight=gwn=3", "--json").stdout
    assert run.evaluate(episodes=5, seed=1, weights={"gwn": 3}) == json.loads(printed)
    assert json.loads(printed)["noise"].keys() >= {"policy", "uniform", "pink", "beats_noise"}
    assert "noise" not in run.evaluate(episodes=5, noise=False)

    before = run.policy.outputs([0.1, 0.2])
    roam_rl.train(run, epochs=3)
    after = roam_rl.load_policy(run).outputs([0.1, 0.2])
    assert list(run.policy.outputs([0.1, 0.2])) == list(after) != list(before)
    with pytest.raises(roam_rl.InputError, match="not a run folder"):
        roam_rl.Run("runs")


def test_the_callback_and_the_bar_get_each_new_epoch(capsys):
    seen = []
    run = roam_rl.train(SLOPE, on_epoch=seen.append, progress=False)
    assert capsys.readouterr() == ("", "")
    roam_rl.train(SLOPE, epochs=5, on_epoch=seen.append)
    assert seen == run.metrics
    assert [each["epoch"] for each in seen] == [1, 2, 3, 4, 5]
    bar = capsys.readouterr().err
    assert ("2/5" in bar, "5/5" in bar, "CVaR" in bar, "roam:" in bar) == (True, True, True, False)


def test_a_policy_no_better_than_noise_is_said_to_be(capsys):
    still = BRIEF | {"policy.log_std": -5}
    roam_rl.train("MountainCarContinuous-v0", steps=2000, settings=still, progress=False)
    (shown,) = capsys.readouterr().err.splitlines()
    assert shown.startswith("roam: warning: The policy is no better than noise")


def test_warnings_are_shown(capsys):
    roam_rl.train("slope-fast", epochs=2, settings={"algorithm.schedule_epochs": 1})
    assert "roam: warning: the learning rate is nearly 0" in capsys.readouterr().err


@pytest.mark.parametrize("stop", [KeyboardInterrupt, ZeroDivisionError])
def test_a_stopped_run_leaves_no_process_and_resumes_to_the_byte(stop):
    config, before, started = gymnasium_config(make_pendulum), children(os.getpid()), set()

    def on_epoch(_):
        (learner,) = children(os.getpid()) - before
        started.update({learner}, children(learner))
        time.sleep(1)  # Long enough for many epochs, if training did not wait.
        raise stop

    with pytest.raises(stop):
        roam_rl.train(config, epochs=10**6, on_epoch=on_epoch, out="stopped")
    assert len(started) == 2
    assert not any(map(is_running, started))
    assert len(roam_rl.Run("stopped").metrics) == 1
    runs = [roam_rl.train(config, epochs=3, out=out) for out in ("stopped", "whole")]
    assert policy_bytes(runs[0]) == policy_bytes(runs[1])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_program_ends_with_the_script(number):
    script = f"import roam_rl; roam_rl.train({SLOPE}, epochs=10**6, on_epoch=lambda _: print())"
    with subprocess.Popen(
        [sys.executable, "-uc", script],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as python:
        python.stdout.readline()
        (learner,) = children(python.pid)
        python.send_signal(number)
        python.stdout.read()
    assert python.returncode == -number
    deadline = time.monotonic() + PATIENCE_SECONDS
    while is_running(learner):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (SLOPE | {"epocs": 3}, "^epocs: .*did you mean 'epochs'"),
        ("slop", "did you mean 'slope'"),
        (SLOPE | {"seed": {1}}, "cannot hold a set"),
        (3, "expected a preset, a path, a dict or a function"),
        (make_pendulum(), "expected a function that makes the environment"),
        (gymnasium_config("Pendulum-v7"), "unknown environment 'Pendulum-v7'"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda lock=threading.Lock(): None, "cannot send .* cannot pickle"),  # noqa: B008
    ],
)
def test_bad_input_is_named_and_writes_nothing(user, config, message):
    with pytest.raises(roam_rl.InputError, match=message):
        roam_rl.train(config)
    assert not (user / "runs").exists()


def test_a_failure_on_the_way_has_the_users_traceback(user):
    def thin_ice(observation):
        if (user / "thaw").exists():
            raise OSError("the ice broke")
        return observation

    def make():
        env = gymnasium.make("Pendulum-v1")
        return gymnasium.wrappers.TransformObservation(env, thin_ice, env.observation_space)

    with pytest.raises(roam_rl.RunError, match=r"(?s)in thin_ice.*OSError: the ice broke"):
        roam_rl.train(gymnasium_config(make), epochs=10**6, on_epoch=lambda _: Path("thaw").touch())


def test_a_function_of_a_module_is_named_and_a_closure_keeps_its_values():
    named = gymnasium_config(make_pendulum)
    first = roam_rl.train(named, settings={"env.kwargs.g": 2.0})
    assert first.path.name == "make_pendulum-0"
    assert "test_train_api:make_pendulum" in (first.path / "config.yaml").read_text()
    closures = [
        roam_rl.train(gymnasium_config(lambda g=g: make_pendulum(g)), out=f"g{g}")
        for g in (2.0, 9.0)
    ]
    assert policy_bytes(first) == policy_bytes(closures[0]) != policy_bytes(closures[1])


def test_a_scripts_environment_resumes_and_serves_the_shell_until_it_changes(roam, user):
    def script(name, step, epochs, lead=""):
        (user / name).write_text(lead + SCRIPT)
        arguments = json.dumps([step, epochs, gymnasium_config(None)])
        return subprocess.run([sys.executable, name, arguments], capture_output=True, text=True)

    run = Path(script("first.py", 0.1, 1).stdout.strip())
    assert script("second.py", 0.1, 2, lead="\n\n").returncode == 0
    assert len(metrics(run)) == 2
    roam("eval", run)
    assert "data that it refers to, has changed" in script("second.py", 0.2, 3).stderr
    assert len(metrics(run)) == 2

    (user / "home/XDG_DATA_HOME").rename(user / "elsewhere")
    assert "pass the same function to roam_rl.train" in roam("eval", run, code=2).stderr


def test_fine_tuning_gives_the_commands_run(roam, user):
    start = roam_rl.train(SLOPE)
    small = {"finetune.steps": 200, "finetune.horizon": 20}
    sets = [f"--set={key}={value}" for key, value in small.items()]
    roam("finetune", start.path, "--task=gwn/goal-0", "--iterations=2", "--out=shell", *sets)
    options = {"task": "gwn/goal-0", "iterations": 2, "settings": small}
    from_run = roam_rl.finetune(start, **options)
    with_init = roam_rl.finetune(SLOPE, init=start, out="init", **options)
    scratch = roam_rl.finetune(SLOPE, **options)
    assert policy_bytes(from_run) == policy_bytes(with_init) == policy_bytes("shell")
    assert policy_bytes(scratch) != policy_bytes("shell")
    assert ["average_return" in each for each in from_run.metrics] == [True, True]
    assert from_run.evaluate(episodes=5)["task"]["name"] == "gwn/goal-0"
