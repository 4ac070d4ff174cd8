"""`roam tabular solve`, `learn` and `trial`, checked with NumPy."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tabular_cli import EXAMPLES, answer, command, refusal, roam

RIVER = EXAMPLES / "river.json"
P = np.array(json.loads(RIVER.read_text())["transitions"])
FIXTURE = Path(__file__).parents[1] / "data" / "curves-format-1"
LEARN = ("learn", "single-chain", "--samples", 50, "--runs", 2, "--goal-steps", 3)


def entropy(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return float(-shares @ np.log(shares))


@pytest.mark.parametrize("method", ["infinity", "frobenius", "column-sum", "dual", "maxent"])
def test_solve_reports_the_figures_of_its_policy(method: str) -> None:
    report = answer("solve", RIVER, "--method", method, "--xi", 0.3)
    policy, shares = np.array(report["policy"]), np.array(report["distribution"])
    chain = np.einsum("sa,san->sn", policy, P)
    assert policy.sum(axis=1) == pytest.approx(1)
    assert policy.min() >= 0.3 - 1e-12
    assert shares @ chain == pytest.approx(shares)
    assert report["entropy"] == pytest.approx(entropy(shares))
    assert report["state_action_entropy"] == pytest.approx(entropy(shares[:, None] * policy))
    assert shares[report["least_visited_state"]] == pytest.approx(shares.min())
    assert report["spectral_gap"] == pytest.approx(1 - np.sort(abs(np.linalg.eigvals(chain)))[-2])
    steps = report["mixing_time"]
    before, after = (
        abs(np.linalg.matrix_power(chain, t) - shares).max() for t in (steps - 1, steps)
    )
    assert after <= 1e-3 < before
    if method in ("dual", "maxent"):
        assert report["objective"] == pytest.approx(report["entropy"])
    if method == "maxent":
        assert sum(member["weight"] for member in report["mixture"]) == pytest.approx(1)
    text = roam("tabular", "solve", RIVER, "--method", method, "--xi", 0.3).stdout
    assert float(text.split()[1]) == pytest.approx(report["objective"])


def test_solve_warns_of_a_reducible_chain(tmp_path: Path) -> None:
    # Only staying put is doubly stochastic here.
    (tmp_path / "trap.json").write_text("[[[1, 0], [0, 1]], [[0, 1], [0, 1]]]")
    result = roam("tabular", "solve", tmp_path / "trap.json", "--method", "column-sum", "--json")
    report = json.loads(result.stdout)
    assert "reducible" in result.stderr
    assert (report["objective"], report["entropy"], report["spectral_gap"]) == (0, 0, 0)
    assert (report["reducible"], report["mixing_time"]) == (True, None)
    assert roam("tabular", "solve", RIVER).stderr == ""


def test_a_bound_is_never_called_the_optimum(tmp_path: Path) -> None:
    # State 0 may wait, or fall into one of three pits.
    pits = [[row, row] for row in np.eye(4).tolist()[1:]]
    path = tmp_path / "pits.json"
    path.write_text(json.dumps([[[1, 0, 0, 0], [0, *[1 / 3] * 3]], *pits]))
    report = answer("solve", path)
    assert [report[key] for key in ("objective", "entropy")] == pytest.approx([np.log(3)] * 2)
    assert (report["optimal"], report["upper_bound"]) == (False, pytest.approx(np.log(4)))
    assert "upper bound" in roam("tabular", "solve", path).stdout
    summary = answer("learn", path, *LEARN[2:], "--xi", 0, "--out", tmp_path / "curves")
    assert ("optimum" in summary, summary["upper_bound"]) == (False, pytest.approx(np.log(4)))
    assert answer("solve", RIVER)["optimal"]


def test_the_dual_solves_ten_thousand_states() -> None:
    report = answer("solve", "windy-grid")
    assert report["duality_gap"] < 1e-8
    assert report["entropy"] == pytest.approx(report["objective"], abs=1e-6)
    assert (len(report["policy"]), report["spectral_gap"]) == (10_000, None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("solve single-chian", "did you mean 'single-chain'"),
        ("solve absent.json", "no such file"),
        ("solve risk --method frobenious", "did you mean 'frobenius'"),
        ("solve risk --xi 0.6", "--xi is 0.6; expected 0 to 1/|A| = 0.5"),
        ("solve risk --xi nan", "--xi is nan"),
        ("solve single-chain --zeta 0", "--zeta is 0; expected 1/|S| = 0.1 to 1"),
        ("solve risk --gamma 1", "--gamma is 1"),
        ("solve risk --gamma 0.9 --method column-sum", "only dual and maxent"),
        ("solve risk --iterations 3", "for --method maxent"),
        ("solve risk --start 3", "--start: expected a state from 0 to 2"),
        ("solve windy-grid --method frobenius", "at most 1000 states"),
        ("solve windy-grid --mixing always", "at most 3000 states"),
        ("learn windy-grid", "dense model"),
        ("learn risk --xi 0.6", "--xi is 0.6"),
        ("learn risk --method none --baselines none", "cannot both be none"),
        ("learn risk --goal 7", "--goal is 7"),
        ("trial single-chain", "--length"),
        ("trial knight-quest --length 100", "--method mcts"),
        ("trial explore --max-nodes 10", "the limit is 10"),
        ("trial explore --trials 0", "--trials"),
        ("trial explore --objective kl", "--target: expected 3 probabilities, got 0"),
        ("trial imitate --target 0,1", "entry 0 is 0"),
        ("trial imitate --target 1/3,x", "entry 1 is 'x'"),
        ("trial explore --alpha 0.5", "for --objective cvar"),
        ("trial risk --alpha 0", "--alpha is 0"),
        ("trial risk --rewards 1,2", "each of the 3 states"),
    ],
)
def test_bad_options_are_refused(words: str, message: str) -> None:
    assert message in refusal(*words.split())


def test_learn_writes_curves_that_repeat_and_keep_their_format(tmp_path: Path) -> None:
    summary = answer(*LEARN, "--threads", 1, "--out", tmp_path / "one")
    answer(*LEARN, "--threads", 3, "--out", tmp_path / "three")
    text = (tmp_path / "one" / "curves.json").read_text()
    assert text == (tmp_path / "three" / "curves.json").read_text()
    curves, stored = json.loads(text), json.loads((FIXTURE / "curves.json").read_text())
    assert (curves["format"], curves["settings"]) == (1, stored["settings"])
    for chart, old in zip(curves["charts"], stored["charts"], strict=True):
        assert (chart.keys(), chart["x"]) == (old.keys(), old["x"])
        for series, (name, _) in zip(chart["series"], summary["algorithms"].items(), strict=False):
            assert (series["name"], np.shape(series["runs"])) == (name, (2, len(chart["x"])))
    ideal = curves["charts"][0]["series"][0]
    final = summary["algorithms"][ideal["name"]]["entropy"]["mean"]
    assert final == pytest.approx(np.mean(ideal["runs"], axis=0)[-1])


def test_a_report_draws_the_curves_of_learn_and_trial(tmp_path: Path) -> None:
    summary = answer(*LEARN, "--out", tmp_path / "learn")
    answer("trial", "explore", "--trials", 2, "--out", tmp_path / "trial")
    result = roam("report", tmp_path, FIXTURE, "--out", tmp_path / "page.html")
    assert result.returncode == 0, result.stderr
    assert "warning" not in result.stderr
    page = (tmp_path / "page.html").read_text()
    for name in (*summary["algorithms"], "Model error", "Offline goal task", "With memory"):
        assert name in page


def test_learn_replaces_only_its_own_curves(tmp_path: Path) -> None:
    assert roam("tabular", *LEARN, cwd=tmp_path).returncode == 0
    folder = tmp_path / "runs" / "learn-single-chain-0"
    before = (folder / "curves.json").read_bytes()
    answer(*LEARN, "--out", folder)
    assert "'batch' differs" in refusal(*LEARN, "--batch", 5, "--out", folder)
    assert "holds other files" in refusal(*LEARN, "--out", tmp_path)
    assert "not a folder" in refusal(*LEARN, "--out", folder / "curves.json")
    assert (folder / "curves.json").read_bytes() == before


@pytest.mark.parametrize("text", ["my notes", '{"format": 1, "charts": []}', '{"settings": {}}'])
def test_a_users_own_curves_are_never_replaced(tmp_path: Path, text: str) -> None:
    (tmp_path / "curves.json").write_text(text)
    for words in (LEARN, ("trial", "explore")):
        assert "choose another folder" in refusal(*words, "--out", tmp_path)
    assert (tmp_path / "curves.json").read_text() == text


def test_learn_stops_at_ctrl_c_and_writes_nothing(tmp_path: Path) -> None:
    words = command("tabular", "learn", "double-chain", "--runs", 10, "--out", tmp_path / "out")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        assert "runs done" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    assert not (tmp_path / "out").exists()


def test_trial_prints_a_policy_that_earns_its_value() -> None:
    report = answer("trial", RIVER, "--length", 7)
    table = {(d["state"], tuple(d["visits"])): d["action"] for d in report["optimum"]["policy"]}

    def value(history: list[int]) -> float:
        visits = np.bincount(history, minlength=4)
        if len(history) == 7:
            return entropy(visits / 7)
        row = P[history[-1], table[history[-1], tuple(visits)]]
        return sum(row[after] * value([*history, after]) for after in np.flatnonzero(row))

    assert value([0]) == pytest.approx(report["optimum"]["value"])
    assert report["optimum"]["value"] >= report["markov"]["value"]
    assert report["markov"]["value"] > report["infinite_trials"]["value"]


def test_trial_scores_a_given_policy_over_several_trials(tmp_path: Path) -> None:
    policy = tmp_path / "policy.json"
    policy.write_text(json.dumps(answer("solve", "explore", "--xi", 0.5)))
    words = ("trial", "explore", "--trials", "2,3", "--policy", policy)
    report = answer(*words, "--out", tmp_path / "gap")
    assert report["given"]["value"] == pytest.approx(0.82840635)
    chart = json.loads((tmp_path / "gap" / "curves.json").read_text())["charts"][1]
    assert chart["x"] == [1, 2, 3]
    assert chart["series"][0]["runs"] == [[entry["gap"] for entry in report["trials"]]]
    assert "given policy" in roam("tabular", *words).stdout
    assert "each of the 2 states" in refusal("trial", "imitate", "--policy", policy)


def test_trial_searches_where_the_exact_method_is_too_large() -> None:
    words = ("trial", "four-rooms", "--length", 30, "--method", "auto", "--episodes", 4)
    report = answer(*words, "--threads", 1)
    assert report == answer(*words, "--threads", 3)
    assert report["trials"][0]["method"] == "mcts"
    assert (
        report["infinite_trials"]["value"] + 0.5 < report["optimum"]["value"] <= np.log(30) + 1e-9
    )


def test_every_listed_mdp_loads() -> None:
    names = [entry["name"] for entry in answer("list")["mdps"]]
    assert {"single-chain", "double-chain", "knight-quest", "four-rooms", "risk"} <= set(names)
    for name in names:
        assert answer("solve", name, "--gamma", 0, "--mixing", "never")["states"] > 1
