"""`roam report` compares only what is current and measures alike, and spares other files."""

import json
import os

import pytest
from study_support import (
    STORED_RUN,
    assert_trace,
    metric,
    pretraining_run,
    read_page,
    roam,
    section,
    traces,
)

TINY = ["rollout.trajectories=5", "rollout.horizon=20", "policy.prefit.steps=0"]


def report(folder):
    summary = json.loads(roam("report", folder, "--json").stdout)
    return summary, read_page(folder / "report.html")


def train(preset, folder, *words):
    roam("train", preset, "--out", folder, *words, *(w for one in TINY for w in ("--set", one)))


def evaluate(run, *words):
    output = roam("eval", run, "--episodes", 5, "--horizon", 20, "--json", *words).stdout
    (run / "eval.json").write_text(output)
    return json.loads(output)


def save_evaluation(run, entropy, **stated):
    result = {"envs": {"gws": {"entropy": entropy}}, "horizon": 400, **stated}
    (run / "eval.json").write_text(json.dumps(result))


def pooled(summary, cmp="gws"):
    rows = [row for row in summary["evaluations"] if row["cmp"] == cmp]
    return {row["evaluation"]: row["entropy"]["values"] for row in rows}


def test_an_evaluation_goes_when_training_goes_on(tmp_path):
    train("slope", tmp_path, "--epochs", 1)
    result = evaluate(tmp_path)
    assert pooled(report(tmp_path)[0]) == {"eval": [result["envs"]["gws"]["entropy"]]}
    train("slope", tmp_path, "--epochs", 2)
    (tmp_path / "eval.json").touch()
    summary, _ = report(tmp_path)
    assert summary["evaluations"] == []
    assert "eval.json is out of date" in summary["notes"][0]["text"]


def test_an_evaluation_that_names_no_policy_is_judged_by_its_age(tmp_path):
    run = pretraining_run(tmp_path / "run", 0)
    (run / "policy.safetensors").write_bytes((STORED_RUN / "policy.safetensors").read_bytes())
    save_evaluation(run, 1.5)
    os.utime(run / "policy.safetensors", (2000, 2000))
    for written, expected in ((3000, {"eval": [1.5]}), (1000, {})):
        os.utime(run / "eval.json", (written, written))
        assert pooled(report(run)[0]) == expected


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"algorithm": {"k": 4}}, ["k=30", "k=4"]),
        ({"algorithm": {"features": ["y"]}}, ["features=x y", "features=y"]),
        ({"algorithm": {"feature_scales": [1, 2]}}, ["features=x y", "features=x y*2"]),
        ({"rollout": {"group_size": 1}}, ["group_size=5", "group_size=1"]),
        ({"rollout": {"horizon": 50}}, ["horizon=20", "horizon=50"]),
    ],
)
def test_training_entropies_of_other_measures_get_their_own_charts(tmp_path, changes, names):
    runs = [pretraining_run(tmp_path / "a", 0), pretraining_run(tmp_path / "b", 1, **changes)]
    summary, page = report(tmp_path)
    for run, name in zip(runs, names, strict=True):
        (trace,) = traces(page, "Pre-training", f"Mean entropy ({name})").values()
        assert_trace(trace, [[value] for value in metric(run, "entropy_mean")])
        assert len(traces(page, "Entropy per CMP", f"gws ({name})")) == 1
        assert (
            len(traces(page, "Group entropies", f"Distribution of group entropies ({name})")) == 1
        )
    assert [row["measure"] for row in summary["pretraining"]] == names
    assert len(traces(page, "Pre-training", "kl")) == 2


def test_one_measure_spelt_otherwise_shares_a_chart(tmp_path):
    pretraining_run(tmp_path / "a", 0)
    pretraining_run(tmp_path / "b", 1, algorithm={"features": ["y", "0"], "estimator": "knn"})
    assert len(traces(report(tmp_path)[1], "Pre-training", "Mean entropy")) == 2


def test_seeds_train_through_their_own_encoders_and_are_evaluated_through_one(tmp_path):
    for seed in (1, 2):
        train("minigrid", tmp_path / str(seed), "--epochs", 1, "--seed", seed)
    (tmp_path / "2/policy.safetensors").write_bytes(
        (tmp_path / "1/policy.safetensors").read_bytes()
    )
    first, second = (evaluate(tmp_path / name, "--seed", 7) for name in "12")
    assert first == second

    summary, page = report(tmp_path)
    assert [(row["measure"], row["seeds"]) for row in summary["pretraining"]] == [
        ("encoder=1", 1),
        ("encoder=2", 1),
    ]
    charts = section(page, "Pre-training")["charts"]
    assert {count for c in charts for trace in c["traces"] for count in trace["count"]} == {1}
    assert {(row["evaluation"], row["seeds"]) for row in summary["evaluations"]} == {("eval", 2)}


def test_evaluations_pool_only_within_a_measure(tmp_path):
    stated = [{}, {"k": 30}, {"k": 4}]
    for seed, settings in enumerate(stated):
        save_evaluation(pretraining_run(tmp_path / "k" / str(seed), seed), seed, **settings)
        run = pretraining_run(tmp_path / "encoder" / str(seed), seed)
        save_evaluation(
            run, seed, estimator="encoder", **({"encoder_seed": 0} if seed == 2 else {})
        )
    assert pooled(report(tmp_path / "k")[0]) == {"eval (k=30)": [0, 1], "eval (k=4)": [2]}
    assert pooled(report(tmp_path / "encoder")[0]) == {
        "eval (encoder=0)": [0, 2],
        "eval (encoder=1)": [1],
    }


def test_classes_of_other_weights_stay_apart_while_their_cmps_pool(tmp_path):
    for seed, share in enumerate((0.75, 0.5)):
        whole = {"entropy": seed + 10, "weights": {"gws": share, "gwn": 1 - share}}
        save_evaluation(pretraining_run(tmp_path / str(seed), seed), seed, **{"class": whole})
    summary, _ = report(tmp_path)
    assert pooled(summary) == {"eval": [0, 1]}
    assert pooled(summary, "(class)") == {
        "eval (weights=gwn:0.25 gws:0.75)": [10],
        "eval (weights=gwn:0.5 gws:0.5)": [11],
    }


@pytest.mark.parametrize("words", [[], ["--out", "run"], ["--out", "run/report.html"]])
def test_only_a_page_that_roam_wrote_is_replaced(tmp_path, words):
    page = pretraining_run(tmp_path / "run", 0) / "report.html"
    own = "<!doctype html>\n<title>roam report</title>\n<p>My notes"
    page.write_text(own)
    assert (
        "is not a page that roam wrote"
        in roam("report", "run", *words, cwd=tmp_path, code=2).stderr
    )
    assert page.read_text() == own

    page.unlink()
    for title in ("first", "second"):
        roam("report", "run", *words, "--title", title, cwd=tmp_path)
        assert read_page(page)["title"] == title
