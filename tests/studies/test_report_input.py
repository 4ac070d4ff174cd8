"""What `roam report` does with damaged, odd and old folders."""

import json
import shutil

import pytest
from study_support import (
    DATA,
    HOSTILE,
    STORED_RUN,
    assert_trace,
    metric,
    pretraining_run,
    read_page,
    roam,
    section,
    traces,
)


def test_damage_is_named_and_the_rest_is_shown(tmp_path):
    names = ["good", "line", "writing", "evaluation", "config", "newer", "spec", "metrics"]
    runs = {name: pretraining_run(tmp_path / name, seed) for seed, name in enumerate(names)}
    lines = (runs["line"] / "metrics.jsonl").read_text().splitlines(keepends=True)
    (runs["line"] / "metrics.jsonl").write_text("".join([lines[0], "\0[\n", *lines[2:]]))
    (runs["writing"] / "metrics.jsonl").write_text("".join(lines)[:-30])
    (runs["evaluation"] / "eval.json").write_text("[1]")
    (runs["config"] / "config.yaml").write_text("seed: [")
    (runs["newer"] / "config.yaml").write_text("format: 3")
    (runs["spec"] / "spec.json").write_text('{"cmps": ')
    (runs["metrics"] / "metrics.jsonl").unlink()
    shutil.copytree(runs["good"], tmp_path / "good-copy")
    (tmp_path / "curves").mkdir()
    chart = {"x": [1, 2], "series": [{"name": "a", "runs": [[1]]}]}
    (tmp_path / "curves/curves.json").write_text(json.dumps({"format": 1, "charts": [chart]}))

    done = roam("report", ".", "good", cwd=tmp_path)
    page = read_page(tmp_path / "report.html")
    notes = {note["folder"].removeprefix("./"): note["text"] for note in page["notes"]}
    expected = {
        "line": "skipped 1 damaged line, the first at line 2",
        "writing": "unfinished: 3 of 4 epochs",
        "evaluation": "eval.json: expected the output of roam eval --json",
        "config": "left out: config.yaml:",
        "newer": "format 3 needs a newer roam",
        "spec": "left out: spec.json: not valid JSON",
        "metrics": "left out: cannot read metrics.jsonl",
        "good-copy": "left out: it has the settings and seed of ./good",
        "curves": "charts[0].series[0].runs[0]: expected 2 numbers",
    }
    assert len(page["notes"]) == len(expected)
    for name, text in expected.items():
        assert text in notes[name]
        assert text in done.stderr
    assert traces(page, "Pre-training", "Mean entropy")["slope"]["count"] == [4, 3, 4, 3]


def test_names_cannot_leave_the_data(tmp_path):
    run = pretraining_run(tmp_path / "run", 0, name=HOSTILE, cmps=(HOSTILE, "b"))
    roam("report", run, "--title", HOSTILE, "--out", tmp_path / "new/page.html")
    page = read_page(tmp_path / "new/page.html")
    assert page["title"] == HOSTILE
    assert list(traces(page, "Entropy per CMP", HOSTILE)) == [HOSTILE]
    assert "<img src=x" not in (tmp_path / "new/page.html").read_text()


def test_environments_and_untrained_policies_stay_apart(tmp_path):
    pretraining_run(tmp_path / "a", 0)
    pretraining_run(tmp_path / "b", 1, epochs=0)
    pretraining_run(tmp_path / "c", 0, cmps=[f"c{i}" for i in range(200)])
    roam("report", tmp_path)
    page = read_page(tmp_path / "report.html")
    assert [part["name"] for part in page["parts"]] == [
        "slope-grid (gws, gwn)",
        f"slope-grid (c0 to {section(page, 'Entropy per CMP', 1)['more'][-1]['title']})",
    ]
    rows = section(page, "Pre-training")["tables"][0]["rows"]
    assert [row[:3] for row in rows[1:]] == [["slope", "1", "4"], ["slope (untrained)", "1", "0"]]
    assert "50 of the 200 CMPs" in section(page, "Entropy per CMP", 1)["about"]


def test_stored_formats_open_and_give_the_same_bytes_again(tmp_path):
    folders = [STORED_RUN, DATA / "sweep-format-1"]
    summary = json.loads(roam("report", *folders, "--json", "--out", tmp_path).stdout)
    roam("report", *folders, "--out", tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == (tmp_path / "report.html").read_bytes()

    assert summary["notes"] == []
    assert (
        summary["pretraining"][0]["entropy_mean"]["mean"] == metric(STORED_RUN, "entropy_mean")[-1]
    )
    stored = json.loads((folders[1] / "evaluations/car/seed-0/default.json").read_text())
    (row,) = summary["evaluations"]
    assert row["entropy"]["mean"] == stored["result"]["envs"][row["cmp"]]["entropy"]
    assert [row["variant"] for row in summary["finetuning"]] == ["car"]


def test_stored_and_new_curves_of_tabular_learning_open(tmp_path):
    flags = ["--runs", 3, "--samples", 20]
    names = ["IDE3AL (frobenius)", "MaxEnt", "CountBased", "Random", "Optimum with floor xi"]
    roam("tabular", "learn", "single-chain", *flags, "--out", tmp_path / "new")
    for folder in (DATA / "curves-format-1", tmp_path / "new"):
        roam("report", folder, "--out", tmp_path)
        page = read_page(tmp_path / "report.html")
        chart = json.loads((folder / "curves.json").read_text())["charts"][0]
        drawn = traces(page, "Curves", "State entropy")
        assert list(drawn) == names
        for series in chart["series"]:
            assert_trace(drawn[series["name"]], list(zip(*series["runs"], strict=True)))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent"], "'absent' does not exist"),
        (["."], "it holds no run, sweep or curves"),
        ([STORED_RUN, "--out", "notes.txt"], "notes.txt exists and is not a page"),
    ],
)
def test_bad_usage_writes_nothing(tmp_path, words, message):
    (tmp_path / "notes.txt").write_text("mine")
    assert message in roam("report", *words, cwd=tmp_path, code=2).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "mine"}
