"""The numbers in a page, against NumPy."""

import base64
import json
from types import SimpleNamespace

import numpy as np
import pytest
from study_support import (
    assert_trace,
    finetuning_run,
    margin,
    metric,
    pretraining_run,
    read_page,
    roam,
    section,
    traces,
    write_evaluation,
)

AVERSE, NEUTRAL = "slope (alpha=0.2)", "slope (alpha=1)"
TASKS = ["gwn/goal-2", "gwn/goal-10", "gwn/goal-1", "gws/goal-0"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    random = np.random.default_rng(0)
    averse = [pretraining_run(folder / f"a{s}", s, threads=s + 1) for s in range(3)]
    averse.append(pretraining_run(folder / "a3", 3, epochs=6))
    averse.append(pretraining_run(folder / "a4", 4, done=2))
    neutral = [pretraining_run(folder / f"n{seed}", seed, alpha=1) for seed in range(2)]
    scores = random.normal(size=(3, 3, 2))  # Seed, horizon, CMP.
    for run, of_seed in zip(averse, scores, strict=False):
        names = {"eval": 400, "eval-far-h50": 50, "eval-far-h100": 100}
        for (name, horizon), (gws, gwn) in zip(names.items(), of_seed, strict=True):
            write_evaluation(run / f"{name}.json", horizon, {"gws": gws, "gwn": gwn})
    inits = {AVERSE: averse, NEUTRAL: neutral, "scratch": [None, None]}
    returns = {name: random.random((len(TASKS), 2, 3)) for name in inits}  # Task, seed, epoch.
    for v, (name, runs) in enumerate(inits.items()):
        for t, seed in np.ndindex(len(TASKS), 2):
            run = folder / f"tuned/{v}-{t}-{seed}"
            finetuning_run(run, seed, TASKS[t], runs[seed], returns[name][t, seed].tolist())
    summary = json.loads(roam("report", folder, "--json").stdout)
    page = read_page(folder / "report.html")
    return SimpleNamespace(**locals())


def reached(runs, key):
    curves = [metric(run, key) for run in runs]
    return [[c[i] for c in curves if i < len(c)] for i in range(max(map(len, curves)))]


def test_seeds_of_unequal_length_form_one_curve(study):
    curves = traces(study.page, "Pre-training", "Mean entropy")
    assert list(curves) == [AVERSE, NEUTRAL]
    assert curves[AVERSE]["count"] == [5, 5, 4, 4, 1, 1]
    assert_trace(curves[AVERSE], reached(study.averse, "entropy_mean"))
    assert_trace(curves[NEUTRAL], reached(study.neutral, "entropy_mean"))
    assert curves[NEUTRAL]["steps"] == [200, 400, 600, 800]
    assert curves[NEUTRAL]["seconds"] == [0.5, 1, 1.5, 2]
    assert_trace(traces(study.page, "Pre-training", "kl")[AVERSE], reached(study.averse, "kl"))


def test_a_risk_neutral_mean_is_not_shown_as_a_cvar(study):
    curves = traces(study.page, "Pre-training", "CVaR, at each variant's α below 1")  # noqa: RUF001
    assert list(curves) == [AVERSE]
    assert_trace(curves[AVERSE], reached(study.averse, "entropy_cvar"))


def test_a_cmp_has_points_only_where_it_was_drawn(study):
    trace = traces(study.page, "Entropy per CMP", "gwn")[NEUTRAL]
    by_env = reached(study.neutral, "entropy_by_env")
    assert trace["x"] == [2, 4]
    assert_trace(trace, [[line["gwn"] for line in by_env[epoch]] for epoch in (1, 3)])


def test_the_var_is_that_of_the_finished_runs_last_groups(study):
    rows = traces(study.page, "Group entropies", "Distribution of group entropies")
    for name, runs in ((AVERSE, study.averse[:4]), (NEUTRAL, study.neutral)):
        values = [group["entropy"] for run in runs for group in metric(run, "groups")[-1]]
        np.testing.assert_allclose(rows[name]["values"], values, rtol=1e-6)
        assert rows[name]["alpha"] == 0.2
        assert rows[name]["var"] == pytest.approx(np.quantile(values, 0.2, method="inverted_cdf"))
        assert rows[name]["cvar"] == pytest.approx(np.sort(values)[: len(values) // 5].mean())


def test_evaluations_become_bars_and_horizon_curves(study):
    bars = traces(study.page, "Evaluation", "eval: entropy, 400 steps")
    assert list(bars) == [AVERSE]
    assert_trace(bars[AVERSE], study.scores[:, 0].T)
    bars = traces(study.page, "Evaluation", "eval: discretised entropy, 400 steps")
    assert_trace(bars[AVERSE], study.scores[:, 0].T + 4)
    curve = traces(study.page, "Evaluation", "eval-far: last-step entropy, gwn")[AVERSE]
    assert curve["x"] == [50, 100]
    assert_trace(curve, study.scores[:, 1:, 1].T - 1)


def test_fine_tuning_is_pooled_over_the_tasks_of_one_cmp(study):
    pooled = traces(study.page, "Fine-tuning", "gwn/*")
    assert list(pooled) == list(study.returns)
    for name, returns in study.returns.items():
        assert_trace(pooled[name], returns[:3].mean(axis=1).T)
        for task, of_task in zip(TASKS, returns, strict=True):
            assert_trace(traces(study.page, "Fine-tuning", task)[name], of_task.T)
    titles = [chart["title"] for chart in section(study.page, "Fine-tuning")["charts"]]
    assert titles[-3:] == ["gwn/goal-1", "gwn/goal-2", "gwn/goal-10"]


def test_the_summary_has_finished_runs_only(study):
    row = study.summary["pretraining"][0]
    finals = [metric(run, "entropy_mean")[-1] for run in study.averse[:4]]
    assert (row["variant"], row["seeds"]) == (AVERSE, 4)
    assert row["entropy_mean"] == {
        "mean": pytest.approx(np.mean(finals)),
        "ci95": pytest.approx(margin(finals)),
        "sd": pytest.approx(np.std(finals, ddof=1)),
        "n": 4,
        "values": finals,
    }
    assert study.summary["notes"] == [
        {"folder": str(study.averse[4]), "text": "unfinished: 2 of 4 epochs"}
    ]


def test_the_summary_of_returns(study):
    rows = {(row["variant"], row["tasks"]): row for row in study.summary["finetuning"]}
    for name, returns in study.returns.items():
        pooled, alone = rows[name, "gwn/*"], rows[name, "gws/goal-0"]
        by_task = returns[:3].mean(axis=1)
        assert (pooled["runs"], pooled["over"], pooled["count"]) == (6, "tasks", 3)
        assert pooled["first_return"]["mean"] == pytest.approx(by_task[:, 0].mean())
        assert pooled["final_return"]["ci95"] == pytest.approx(margin(by_task[:, -1]))
        assert pooled["mean_return"]["mean"] == pytest.approx(by_task.mean())
        assert (alone["over"], alone["final_return"]["values"]) == ("seeds", [*returns[3, :, -1]])


def test_only_settings_that_decide_the_result_differ(study):
    table = section(study.page, "Settings")["tables"][0]
    assert table["rows"] == [["setting", AVERSE, NEUTRAL], ["algorithm.alpha", "0.2", "1"]]


def test_fine_tuning_differs_only_in_how_its_first_policy_was_made(study):
    tables = {table["title"]: table["rows"] for table in section(study.page, "Settings")["tables"]}
    assert tables["Fine-tuning: settings that differ"] == [
        ["setting", AVERSE, NEUTRAL, "scratch"],
        ["init", "pre-trained", "pre-trained", "-"],
        ["init.algorithm.alpha", "0.2", "1", "-"],
    ]
    shared = dict(tables["Fine-tuning: settings in common"])
    assert {"init.algorithm.k", "policy.hidden", "finetune.optimiser"} <= shared.keys()


def test_heatmaps_are_embedded(study):
    images = section(study.page, "Heatmaps")["galleries"][1]["images"]
    assert [image["caption"] for image in images] == ["seed 0", "seed 1"]
    assert base64.b64decode(images[1]["png"]) == (study.neutral[1] / "heatmap.png").read_bytes()


def test_a_curves_folder(tmp_path):
    random = np.random.default_rng(1)
    runs = {count: random.normal(size=(count, 2)) for count in (1, 2, 3, 8, 50, 301)}
    series = [{"name": str(count), "runs": values.tolist()} for count, values in runs.items()]
    series.append({"name": "gaps", "runs": [[None, 1], [None, None], [None, 2]]})
    long = {"name": "long", "runs": [[3 * x for x in range(5000)]]}
    charts = [
        {"title": "short", "x": [10, 20], "series": series},
        {"title": "long", "x": list(range(5000)), "series": [long]},
    ]
    curves = {"format": 1, "name": "chain", "settings": {"a": {"b": 1}}, "charts": charts, "z": 0}
    (tmp_path / "curves.json").write_text(json.dumps(curves))
    roam("report", tmp_path)

    page = read_page(tmp_path / "report.html")
    short = traces(page, "Curves", "short")
    for count, values in runs.items():
        assert_trace(short[str(count)], values.T)
    assert short["gaps"]["x"] == [20]
    assert_trace(short["gaps"], [[1, 2]])
    thinned = traces(page, "Curves", "long")["long"]
    assert (len(thinned["x"]), thinned["x"][0], thinned["x"][-1]) == (500, 0, 4999)
    assert thinned["mean"] == [3 * x for x in thinned["x"]]
    assert section(page, "Curves")["tables"][0]["rows"][1:] == [["a.b", "1"]]
