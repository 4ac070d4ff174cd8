"""One skater on a rink, in the forms in which people write simulators."""

import warnings

import gymnasium
import numpy as np
from gymnasium import spaces

ONE_WORLD = {}


class Skater(gymnasium.Env):
    """The rink spans 0 to 4. With `glide`, a push changes the speed rather than the place."""

    def __init__(self, low=-1.0, high=1.0, glide=0.0):
        self.observation_space = spaces.Box(0, 4, (2,))
        self.action_space = spaces.Box(low, high, (2,))
        self.glide = glide

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.speed = self.start(), np.zeros(2)
        return self.observe(), {}

    def step(self, action):
        low, high = self.action_space.low, self.action_space.high
        self.push = 2 * (action - low) / (high - low) - 1
        self.speed = self.glide * self.speed + (1 - self.glide) * 0.25 * self.push
        self.place = np.clip(self.place + self.speed, 0, 4)
        return self.observe(), self.reward(), self.fallen(), False, self.info()

    def start(self):
        return self.np_random.uniform(0.3, 0.5, 2)

    def observe(self):
        return np.float32(self.place)

    def reward(self):
        return 0.0

    def fallen(self):
        return False

    def info(self):
        return {}


def timed(limit):
    return gymnasium.wrappers.TimeLimit(Skater(), limit)


class Tiring(Skater):
    """Has a time limit that no wrapper tells of."""

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return super().reset(seed=seed)

    def step(self, action):
        self.steps += 1
        observation, reward, *_ = super().step(action)
        return observation, reward, False, self.steps == 37, {}


class Nagging(Skater):
    def step(self, action):
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.warn("this is going away", DeprecationWarning, stacklevel=1)
        return super().step(action)


class Filmed(Skater):
    def __init__(self, shape):
        super().__init__()
        self.observation_space = spaces.Box(0, 255, tuple(shape), np.uint8)

    def observe(self):
        image = np.zeros(self.observation_space.shape, np.uint8)
        column, row = (self.place * 2.9).astype(int)
        rows = image.shape.index(12)
        np.moveaxis(image, (rows, rows + 1), (0, 1))[row, column] = 200
        return image


class Scattered(Skater):
    def start(self):
        return self.np_random.uniform(0, 4, 2)


class Clumsy(Scattered):
    """Every fall brings a new place for nothing."""

    def fallen(self):
        return bool(self.push[1] < -0.85)


class Jointed(Skater):
    """Has four actions, and may fall over when one of them is violent."""

    def __init__(self, frail):
        super().__init__()
        self.action_space = spaces.Box(-1, 1, (4,))
        self.frail = frail

    def step(self, action):
        self.place = np.clip(self.place + 0.1 * (action[:2] + action[2:]), 0, 4)
        return self.observe(), 0.0, self.frail and bool(np.abs(action).max() > 0.9), False, {}


class Reporting(Skater):
    def __init__(self, what):
        super().__init__()
        self.what = what

    def info(self):
        if self.what == "tensor":
            import torch

            return {"value": torch.zeros(3, requires_grad=True) + 1}
        beyond = float(self.place[0]) - 1.5
        return {
            "int": {"lead": max(0, beyond)},
            "float": {"lead": max(0.0, beyond)},
            "places": {"x_position": self.place[0], "target_pos": [1, 2], "y_position": beyond},
        }[self.what]


class Surveyed(Skater):
    def __init__(self, east=0.0, north=0.0):
        super().__init__()
        self.observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
        self.corner = np.array([east, north])

    def observe(self):
        return self.corner + self.place


class Instrumented(Skater):
    """Observes x in metres, a gust that it cannot affect, a constant, and y in millimetres."""

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(-np.inf, np.inf, (4,))

    def observe(self):
        return np.float32([self.place[0], self.np_random.normal(), 7, 1000 * self.place[1]])


class Crowded(Skater):
    """All objects of a process skate as one."""

    place = property(lambda _: ONE_WORLD["place"], lambda _, x: ONE_WORLD.update(place=x))


class Homing(Skater):
    """Is paid for nearing a cone, which it sees. It succeeds within half a metre."""

    def __init__(self, pay=1.0, cone=(3.0, 3.0)):
        super().__init__()
        self.observation_space = spaces.Box(-99, 99, (4,))
        self.pay, self.cone = pay, np.array(cone)

    def observe(self):
        return np.float32([*self.place, *self.cone])

    def reward(self):
        return -self.pay * float(np.linalg.norm(self.place - self.cone))

    def info(self):
        return {"is_success": np.linalg.norm(self.place - self.cone) < 0.5}


class Delivering(Skater):
    """Is paid only at a goal, which lies a little differently each time."""

    def __init__(self, goal=(3.0, 3.0)):
        super().__init__()
        rink = self.observation_space
        self.observation_space = spaces.Dict(achieved_goal=rink, desired_goal=rink)
        self.centre = np.array(goal)

    def start(self):
        self.goal = self.centre + self.np_random.uniform(-0.1, 0.1, 2)
        return super().start()

    def observe(self):
        return {"achieved_goal": np.float32(self.place), "desired_goal": np.float32(self.goal)}

    def reward(self):
        return float(self.info()["success"])

    def info(self):
        return {"success": np.linalg.norm(self.place - self.goal) < 0.3}


class Curling(Skater):
    """Drags a stone, which lies somewhere near the middle, while it is within reach."""

    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Box(0, 4, (4,))

    def start(self):
        self.stone = self.np_random.uniform(1.8, 2.2, 2)
        return super().start()

    def observe(self):
        if np.linalg.norm(self.place - self.stone) < 0.4:
            self.stone = np.clip(self.stone + 0.5 * self.speed, 0, 4)
        return np.float32([*self.place, *self.stone])
