"""Environments with one quirk each. A server imports this; `kind` picks the environment."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

print("noise on standard output, at import")
os.write(1, b"noise from a C library\n")


class Walk(gymnasium.Env):
    """A noisy walk in the plane. `log` names a file that hears of each one made and closed."""

    metadata: ClassVar = {"render_modes": ["rgb_array"]}

    def __init__(self, drift, bound, log, render_mode, **options):
        assert threading.current_thread() is threading.main_thread()
        self.observation_space = spaces.Box(-bound, bound, (2,))
        self.action_space = spaces.Box(-0.1, 0.1, (2,), np.float64)
        self.drift, self.bound, self.log, self.render_mode = drift, bound, log, render_mode
        self.options = options
        self.note("made")

    def note(self, event):
        if self.log:
            with Path(self.log).open("a") as file:
                print(event, file=file)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.position = 0, self.np_random.uniform(-0.1, 0.1, 2)
        return self.observe(), {"position": self.position}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        moved = self.position + action + self.drift + self.np_random.normal(0, 0.01, 2)
        self.position = moved.clip(-self.bound, self.bound)
        info = {"position": self.position, "drift": self.drift, "clock": {"steps": self.steps}}
        ends = [self.steps == self.options.get(key) for key in ("terminate_at", "truncate_at")]
        return self.observe(), self.steps / 2, *ends, info | {"label": "text"}

    def observe(self):
        return self.position.astype(np.float32)

    def render(self):
        assert self.render_mode == "rgb_array"
        return np.full((20, 30, 3), (self.steps, 2, 3), np.uint8)

    def close(self):
        self.note("closed")


class Unseeded(Walk):
    def reset(self, *, seed=None, options=None):
        return super().reset()


class Remembering(Walk):
    """Each episode starts further along."""

    episodes = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position += 0.01 * self.episodes
        self.episodes += 1
        return self.observe(), {}


class Faulty(Walk):
    """Shows `fault` on step `at`, provided that the file `armed` exists, if one is named."""

    def step(self, action):
        observation, reward, *ends, info = super().step(action)
        if self.steps != self.options["at"] or not Path(self.options.get("armed", ".")).exists():
            return observation, reward, *ends, info
        match self.options["fault"]:
            case "raise":
                capsize("the boat sank")
            case "raise-long":
                capsize("first words " + "é%" * 20_000 + " last words")
            case "exit":
                sys.exit(3)
            case "hang":
                self.note("hanging")
                time.sleep(self.options.get("seconds", 600))
            case "old-api":
                return observation, reward, False, info
            case "nan":
                observation[1] = np.nan
            case "nan-info":
                info["drift"] = np.inf
            case "nan-reward":
                reward = np.nan
            case "no-info":
                info = {}
            case "shape":
                observation = np.zeros(3)
            case "text":
                observation = "hello"
        return observation, reward, *ends, info


def capsize(message):
    raise ValueError(message)


class Forking(Walk):
    """Ends a worker process as a simulator might."""

    def close(self):
        context = multiprocessing.get_context("fork")
        ready = context.Event()
        worker = context.Process(target=lambda: (ready.set(), time.sleep(600)))
        worker.start()
        ready.wait()
        worker.terminate()
        worker.join()
        self.note(f"worker:{worker.exitcode}")


class Simulated(Walk):
    """Has a process of its own, which only close() ends. A file can hold up each end."""

    def __init__(self, **arguments):
        self.simulator = subprocess.Popen(["sleep", "600"], stderr=subprocess.DEVNULL)
        super().__init__(**arguments)
        self.note(f"pid:{self.simulator.pid}")
        self.wait_at_gate("make")

    def wait_at_gate(self, name):
        if (gate := Path(self.log).with_name(name)).exists():
            self.note("waiting")
        while gate.exists():
            time.sleep(0.01)

    def close(self):
        self.wait_at_gate("close")
        self.simulator.kill()
        self.simulator.wait()
        super().close()


SPACES = {
    "vector": spaces.Box(-1, 1, (2,)),
    "nested": spaces.Dict(
        arm=spaces.Dict(
            angle=spaces.Box(-3, 3, (2, 2), np.float64), grip=spaces.Discrete(3, start=5)
        ),
        dials=spaces.MultiDiscrete([2, 3], start=[1, -1]),
        pair=spaces.Tuple([spaces.MultiBinary(2), spaces.Box(0, 1, ())]),
    ),
    "choice": spaces.Discrete(4, start=-2),
    "image": spaces.Box(0, 255, (8, 9, 3), np.uint8),
    "large-image": spaces.Box(0, 255, (64, 64, 3), np.uint8),
    "captioned": spaces.Dict(caption=spaces.Text(5), cell=spaces.Discrete(3)),
    "matrix": spaces.Box(-2, 2, (2, 2), np.int8),
    "sequence": spaces.Sequence(spaces.Discrete(2)),
    "switches": spaces.MultiBinary(2),
}


class Sampler(gymnasium.Env):
    """Observes samples of any space, and reports its action in `info`."""

    def __init__(self, observation="vector", action="vector", **unused):
        self.observation_space, self.action_space = SPACES[observation], SPACES[action]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        assert action in self.action_space
        return self.observe(), 0, False, False, {"action": action}

    def observe(self):
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        return self.observation_space.sample()


class Echo(Walk):
    """Reports what its arguments became, and a height that is an int until its third step."""

    def __init__(self, *, noisy: bool = False, limit: float | None = 1.0, word: str = "", **rest):
        super().__init__(0, 1, None, None)
        self.action_space = spaces.Box(0, 100, (2,))
        self.seen = {"noisy": noisy is True, "unlimited": limit is None, "word": word == "no"}

    def step(self, action):
        *result, _ = super().step(action)
        return *result, self.seen | {"height": 0 if self.steps < 3 else self.steps / 7}


def make(kind="Walk", drift=0.0, bound=1.0, log=None, render_mode=None, **options):
    return globals()[kind](drift=drift, bound=bound, log=log, render_mode=render_mode, **options)


def unseeded():
    return make("Unseeded")


def features(env, observation, info):
    """Reads a key that a reset does not give."""
    if env.options.get("spoil_features"):
        capsize("no features today")
    return {"radius": np.hypot(*observation), "scaled": observation * info["clock"]["steps"]}


gymnasium.register("Toy-v0", make, max_episode_steps=3)
