"""MiniGrid against the `minigrid` package."""

import collections

import numpy as np
import pytest
from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC
from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Door, Goal, Wall
from minigrid.minigrid_env import MiniGridEnv
from reference_client import TERMINATED, TRUNCATED, OpenEnvs

EASY = """
##################
#..........###...#
#..........#.....#
#..........#.....#
#...###..........#
#..........#.....#
#...##.....###.###
#....##..........#
#....#...........#
#................#
#................#
#...........###..#
#................#
#....#..#........#
#................#
#................#
#>...............#
##################
"""
ADVERSE = """
##########
#.D......#
#.#......#
#.#....###
#.#......#
#.#......#
#.#......#
#.#......#
#>#......#
##########
"""
DOOR = (2, 1)
GOALS = {
    "easy": "2,1 4,3 9,3 14,3 12,5 9,6 4,8 14,8 7,10 16,10 4,13 9,13 14,13",
    "adverse": "6,8 8,1 4,3 8,4 4,6 7,6 3,8 5,1 6,3 3,4 7,4 5,5 5,7",
}

# Uniform actions would mostly stand still.
ACTION_CHANCES = {
    Actions.left: 0.14,
    Actions.right: 0.14,
    Actions.forward: 0.51,
    Actions.pickup: 0.02,
    Actions.drop: 0.02,
    Actions.toggle: 0.15,
    Actions.done: 0.02,
}


class DrawnMap(MiniGridEnv):
    def __init__(self, drawing: str, goal: tuple[int, int] | None = None) -> None:
        rows = drawing.split()
        self.cells = {(x, y): sign for y, row in enumerate(rows) for x, sign in enumerate(row)}
        self.goal, side = goal, len(rows)
        super().__init__(MissionSpace(lambda: "explore"), grid_size=side, max_steps=10 * side**2)

    def _gen_grid(self, width: int, height: int) -> None:
        self.grid = Grid(width, height)
        for cell, sign in self.cells.items():
            if sign == "#":
                self.grid.set(*cell, Wall())
            elif sign == "D":
                self.grid.set(*cell, Door("yellow"))
            elif sign == ">":
                self.agent_pos, self.agent_dir = cell, 0
        if self.goal:
            self.grid.set(*self.goal, Goal())

    def free_cells(self) -> set[tuple[int, int]]:
        return {cell for cell, sign in self.cells.items() if sign != "#"}


class ReversedMap(DrawnMap):
    """Moving and toggling act on the cell behind the agent."""

    @property
    def front_pos(self) -> np.ndarray:
        return self.agent_pos - self.dir_vec


def random_walks(steps: int, slots: int) -> np.ndarray:
    chances = list(ACTION_CHANCES.values())
    return np.random.default_rng(0).choice(list(ACTION_CHANCES), (steps, slots), p=chances)


def follow(env: DrawnMap, actions: np.ndarray, views: np.ndarray, features: np.ndarray):
    """Holds one of roam's episodes to the package's, and yields after each state."""
    for step, (view, (x, y, heading)) in enumerate(zip(views, features[:, :3], strict=True)):
        observation = env.step(actions[step - 1])[0] if step > 0 else env.reset(seed=0)[0]
        assert (x, y, heading) == (*env.agent_pos, env.agent_dir), f"step {step}"
        assert view.tolist() == observation["image"].ravel().tolist(), f"step {step}"
        yield


def test_spaces_are_the_packages(open_envs: OpenEnvs) -> None:
    spec, env = open_envs({"type": "minigrid"}, 1).spec, DrawnMap(EASY)
    assert tuple(spec.observation.shape) == env.observation_space["image"].shape
    assert spec.action.choices == env.action_space.n
    assert spec.features[:3] == ["x", "y", "heading"]


def test_walks_in_the_easy_map(open_envs: OpenEnvs) -> None:
    envs, env = open_envs({"type": "minigrid"}, 4), DrawnMap(EASY)
    actions = random_walks(1500, envs.slots)
    views, features = envs.episodes(actions, "easy")[:2]

    visited = set()
    for slot in range(envs.slots):
        for _ in follow(env, actions[:, slot], views[:, slot], features[:, slot]):
            visited.add(tuple(env.agent_pos))
    assert len(visited) >= 0.95 * len(env.free_cells())


def test_walks_in_the_adverse_map(open_envs: OpenEnvs) -> None:
    envs, env = open_envs({"type": "minigrid"}, 4), ReversedMap(ADVERSE)
    visited = set()
    door_changes = set()
    door_sightings = set()
    doors_left_open = []
    # The second episodes show that a reset closes the door.
    for actions in np.split(random_walks(2000, envs.slots), 2):
        views, features = envs.episodes(actions, "adverse")[:2]
        cells = views.reshape(-1, 3)
        door_sightings |= set(cells[cells[:, 0] == Door("yellow").encode()[0], 2])
        for slot in range(envs.slots):
            is_open = False
            for _ in follow(env, actions[:, slot], views[:, slot], features[:, slot]):
                visited.add(tuple(env.agent_pos))
                if env.grid.get(*DOOR).is_open != is_open:
                    is_open = not is_open
                    door_changes.add("opened" if is_open else "closed")
            doors_left_open.append(is_open)

    assert door_changes == {"opened", "closed"}
    assert door_sightings == {0, 1}
    assert any(doors_left_open[: envs.slots])
    # Most of the map lies beyond the door.
    assert DOOR in visited
    assert len(visited) >= 0.95 * len(env.free_cells())


def route_to_goal(env: DrawnMap) -> list[Actions]:
    """A shortest route, which toggles before every move so as to open the door."""
    env.reset(seed=0)
    sign, free = -1 if isinstance(env, ReversedMap) else 1, env.free_cells()
    routes = {(env.agent_pos, 0): []}
    queue = collections.deque(routes)
    while True:
        cell, heading = here = queue.popleft()
        if cell == env.goal:
            return routes[here]
        dx, dy = DIR_TO_VEC[heading] * sign
        for there, actions in [
            ((cell, (heading - 1) % 4), [Actions.left]),
            ((cell, (heading + 1) % 4), [Actions.right]),
            (((cell[0] + dx, cell[1] + dy), heading), [Actions.toggle, Actions.forward]),
        ]:
            if there[0] in free and there not in routes:
                routes[there] = routes[here] + actions
                queue.append(there)


@pytest.mark.parametrize(
    ("name", "kind", "drawing"),
    [("easy", DrawnMap, EASY), ("adverse", ReversedMap, ADVERSE)],
    ids=GOALS,
)
def test_goals_look_and_pay_as_the_packages(open_envs: OpenEnvs, name, kind, drawing) -> None:
    seen = 0
    for number, place in enumerate(GOALS[name].split()):
        env = kind(drawing, tuple(map(int, place.split(","))))
        envs = open_envs({"type": "minigrid"}, 1, f"{name}/goal-{number}")
        # Turning round on the way shows the goal to an agent that walks backward.
        *approach, last = route_to_goal(env)
        route = [*approach, *[Actions.left] * 4, last]
        # The second episode shows that a reset restarts the clock.
        for _ in range(2):
            envs.reset(name)
            env.reset(seed=0)
            for action in route:
                states = envs.step(np.array([action]))
                observation, reward, terminated, _, _ = env.step(action)
                assert states.observations[0].tolist() == observation["image"].ravel().tolist()
                assert states.rewards[0] == np.float32(reward)
                assert states.endings[0] == terminated * TERMINATED
                seen += Goal().encode()[0] in observation["image"][..., 0]
            assert terminated
    assert seen >= 2 * 13


def test_a_task_has_the_packages_time_limit(open_envs: OpenEnvs) -> None:
    envs, env = open_envs({"type": "minigrid"}, 1, "adverse/goal-0"), ReversedMap(ADVERSE)
    endings = envs.episodes(np.full((env.max_steps, 1), Actions.done), "adverse").endings
    assert endings.ravel().tolist() == [0] * env.max_steps + [TRUNCATED]
