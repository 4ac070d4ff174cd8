"""Users' own MDPs, in every format."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from tabular_cli import EXAMPLES, answer, refusal, roam

RIVER = np.array(json.loads((EXAMPLES / "river.json").read_text())["transitions"])
ROWS = [(*place, RIVER[place]) for place in zip(*np.nonzero(RIVER), strict=True)]
PLAIN = "".join(f"{s},{a},{n},{p}\n" for s, a, n, p in ROWS)
SWAPPED = "".join(f"{a},{s},{n},{p}\n" for s, a, n, p in ROWS)
OUTCOMES = [[[(p, n, 0, False) for n, p in enumerate(row)] for row in s] for s in RIVER.tolist()]


def test_every_format_gives_the_same_answer(tmp_path: Path) -> None:
    np.save(tmp_path / "cube.npy", RIVER)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(RIVER).astype(">f4", order="K"))
    np.save(tmp_path / "rows.npy", np.array(ROWS))
    texts = {
        "bare.json": json.dumps(RIVER.tolist()),
        "marked.json": "\ufeff" + json.dumps({"transitions": RIVER.tolist(), "initial": 0}),
        "headless.csv": "".join(f"{s},{a},{n},{p}\n" for s, a, n, p in reversed(ROWS)),
        "halves.csv": "".join(f"{s},{a},{n},{p / 2}\n" for s, a, n, p in ROWS * 2),
        "german.csv": "".join(f"{s};{a};{n};{p}\r\n".replace(".", ",") for s, a, n, p in ROWS),
        "reordered.csv": "Action,Prob,Next State,State\n"
        + "".join(f"{a},{p},{n},{s}\n" for s, a, n, p in ROWS),
        "rewards.csv": ",state,action,reward,new_state,probability\n"
        + "".join(f"{i},{s},{a},-1,{n},{p}\n" for i, (s, a, n, p) in enumerate(ROWS)),
        "three-names.csv": "s,s2,a,p\n" + "".join(f"{s},{n},{a},{p}\n" for s, a, n, p in ROWS),
        "dotted.csv": "action,start.state,end.state,probability\n" + SWAPPED,
        "graph.csv": "Action,Source,Target,P\n" + SWAPPED,
        "savetxt.txt": "# action state next probability\n" + SWAPPED.replace(",", " "),
        "commas.txt": "# action, state, next state, prob\n" + SWAPPED.replace(",", " "),
        "titled.csv": "# Transitions of my river\n" + PLAIN,
        "notes.csv": "s,a,next,p,note\n" + PLAIN.replace("\n", ",checked\n"),
        "numbered.csv": "V1,V2,V3,V4\n" + PLAIN,
        "done.csv": "state,action,probability,next_state,reward,done\n"
        + "".join(f"{s},{a},{p},{n},0,False\n" for s, a, n, p in ROWS),
        "env-p.json": json.dumps({s: dict(enumerate(row)) for s, row in enumerate(OUTCOMES)}),
        "lists.json": json.dumps({"transitions": OUTCOMES}),
    }
    (tmp_path / "utf-16.csv").write_text(texts["dotted.csv"], encoding="utf-16")
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    expected = answer("solve", EXAMPLES / "river.json", "--gamma", 0.9)["distribution"]
    for path in [EXAMPLES / "river.csv", *tmp_path.iterdir()]:
        got = answer("solve", path, "--gamma", 0.9)["distribution"]
        assert got == pytest.approx(expected, abs=1e-6), path.name


def test_an_episode_that_is_done_stays_where_it_ended(tmp_path: Path) -> None:
    # State 1 has a way back, which no episode takes. State 2 has no rows.
    rows = "s,a,next,p,done\n0,0,1,0.25,True\n0,0,2,0.75,True\n1,0,0,1,False\n"
    table = {0: {0: [(0.25, 1, 0, True), (0.75, 2, 0, True)]}, 1: {0: [(1, 0, 0, False)]}}
    started = json.dumps({"transitions": table, "initial": [1, 0]})
    for name, text in {"a.csv": rows, "a.json": json.dumps(table), "b.json": started}.items():
        (tmp_path / name).write_text(text)
        assert answer("solve", tmp_path / name)["distribution"] == pytest.approx([0, 0, 0.75, 0.25])


def test_frozen_lake_spreads_over_its_five_endings(tmp_path: Path) -> None:
    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    (tmp_path / "lake.json").write_text(json.dumps(table, default=np.generic.item))
    report = answer("solve", tmp_path / "lake.json")
    chain = np.zeros((16, 16))
    for state, shares in enumerate(report["policy"]):
        for action, share in enumerate(shares):
            for probability, after, *_ in table[state][action]:
                chain[state, after] += share * probability
    ends = np.linalg.matrix_power(chain, 2**24)[0]
    assert ends[[5, 7, 11, 12, 15]] == pytest.approx(0.2, abs=1e-4)
    assert report["objective"] == pytest.approx(np.log(5))
    assert not report["optimal"]


def test_the_start_comes_from_the_file_or_the_flag(tmp_path: Path) -> None:
    path = tmp_path / "mdp.json"
    initial = [0, 0.25, 0, 0.75]
    path.write_text(json.dumps({"transitions": RIVER.tolist(), "initial": initial, "name": "x"}))
    assert answer("solve", path, "--gamma", 0)["distribution"] == pytest.approx(initial, abs=1e-9)
    assert answer("solve", path, "--gamma", 0, "--start", 2)["distribution"] == [0, 0, 1, 0]
    assert "ignoring the MDP's key 'name'" in roam("tabular", "solve", path).stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", "[[[1, 0]], [[0.5, 0.4]]]", "state 1, action 0: the probabilities sum to 0.9"),
        ("a.json", "[[[1, 0]], [[1.5, -0.5]]]", "state 1, action 0, next state 1: the probab"),
        ("a.json", "[[[1, 0]], [[1]]]", "transitions[1][0] (state 1, action 0): the list has len"),
        ("a.json", "[[[1, 0]], [[1, 0], [0, 1]]]", "transitions[1] (state 1): the list has len"),
        ("a.json", "[[[1, 0]], [[null, 1]]]", "entry 0 is 'null'; expected a number"),
        ("a.json", '[[["1"]]]', "entry 0 is the text '1'; expected a number"),
        ("a.json", "[[1, 0], [0, 1]]", "expected a list with an entry for each next state"),
        ("a.json", '{"transitions": []}', "expected lists nested as"),
        ("a.json", '{"transitions": [[[1]]], "intial": [1]}', "did you mean 'initial'"),
        ("a.json", '{"transitions": [[[1]]], "initial": [0.5]}', "initial: the probabilities sum"),
        ("a.json", '{"transitions": [[[1]]], "initial": 4294967296}', "expected a state from 0"),
        ("a.json", '{"initial": [1]}', "'transitions' is missing"),
        ("a.json", "", "not valid JSON"),
        ("a.csv", "1,1,1,1\n", "states and actions count from 0"),
        ("a.csv", "0,0,1,1\n", "state 1, action 0: there is no transition"),
        ("a.csv", "0,0,0,1\n0,0.5,0,1\n", "row 2 of the numbers: the action is 0.5"),
        ("a.csv", "0,0,0,1\n0,1,0\n", "a.csv:2: 3 values"),
        ("a.csv", "0,0,1\n", "3 columns; expected state, action, next state, probability"),
        ("a.csv", "0,0,0,1,1\n", "or a header that names these four"),
        ("a.csv", "999999,999999,0,1\n", "state-action pairs"),
        (
            "a.csv",
            "aktion,zustand,ziel,p\n0,0,0,1\n",
            "the header 'aktion,zustand,ziel,p' does not",
        ),
        ("a.csv", "action,state1,state2,p\n0,0,0,1\n", "the header 'action,state1,state2,p'"),
        ("a.txt", "# action state state p\n0 0 0 1\n", "the header 'action,state,state,p'"),
        ("a.txt", "# action old state next p\n0 0 0 1\n", "has 5 names for 4 columns"),
        ("a.json", json.dumps(RIVER.transpose(1, 0, 2).tolist()), "save P.transpose(1, 0, 2)"),
        ("a.json", '{"0": {"0": [[1, 0]]}}', "expected [probability, next state, reward, done]"),
        ("a.json", '{"0": {"up": [[1, 0, 0, false]]}}', "P['0']['up']: expected states and"),
        ("a.csv", "s,a,next,p,reward\n0,up,0,1,0\n", "the header 's,next,p,reward'"),
        ("a.npy", "text", "not a .npy file"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(
    tmp_path: Path, name: str, text: str, message: str
) -> None:
    (tmp_path / name).write_text(text)
    error = refusal("solve", tmp_path / name)
    assert message in error
    assert name in error


def test_a_bad_array_is_refused_with_the_place(tmp_path: Path) -> None:
    path = tmp_path / "p.npy"
    np.save(path, RIVER.transpose(1, 0, 2))
    assert "save P.transpose(1, 0, 2)" in refusal("solve", path)
    broken = RIVER.copy()
    broken[2, 1, 3] = np.nan
    np.save(path, broken)
    assert "state 2, action 1, next state 3: the probability is nan" in refusal("solve", path)
    path.write_bytes(path.read_bytes()[:-8])
    assert "cut short" in refusal("solve", path)
