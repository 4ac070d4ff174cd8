"""Runs roam, reads its pages, and makes up run folders whose numbers are known."""

import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import yaml

ROOT = Path(__file__).parents[2]
ROAM = Path(os.environ.get("ROAM_BUILD_DIR", ROOT / "build/cpu")).absolute() / "roam"
DATA = ROOT / "tests/data"
STORED_RUN = DATA / "run-format-1"
HOSTILE = (
    "</script><img src=x onerror=window.hacked=1><b>&amp; <a href='//127.0.0.1'>%{y}</a>"
    " $x$ /*data*/"
)


def roam(*words, cwd=None, code=0):
    done = subprocess.run(
        [ROAM, *map(str, words)], cwd=cwd, capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == code, done.stderr
    return done


def read_page(path):
    found = re.search(r'<script id="data"[^>]*>(.*?)</script>', path.read_text(), re.DOTALL)
    return json.loads(found[1])


def section(page, title, part=0):
    (found,) = [one for one in page["parts"][part]["sections"] if one["title"] == title]
    return found


def traces(page, section_title, chart_title, part=0):
    of_section = section(page, section_title, part)
    (chart,) = [c for c in of_section["charts"] + of_section["more"] if c["title"] == chart_title]
    return {trace["name"]: trace for trace in chart["traces"]}


def metric(run, key):
    lines = (run / "metrics.jsonl").read_text().splitlines()
    return [json.loads(line)[key] for line in lines]


def critical_t(freedom):
    """By integrating the density, where roam sums a series."""
    t = np.linspace(0, 13, 130_001)
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    density = scale / math.sqrt(freedom * math.pi) * (1 + t**2 / freedom) ** (-(freedom + 1) / 2)
    mass = np.concatenate([[0], np.cumsum((density[1:] + density[:-1]) / 2 * np.diff(t))])
    return np.interp(0.475, mass, t)


def margin(values):
    return critical_t(len(values) - 1) * np.std(values, ddof=1) / math.sqrt(len(values))


def assert_trace(trace, samples):
    """`samples` has the values of the seeds or tasks at each point."""
    assert trace["count"] == [len(values) for values in samples]
    np.testing.assert_allclose(trace["mean"], [np.mean(v) for v in samples], rtol=1e-6)
    expected = [margin(values) if len(values) > 1 else np.nan for values in samples]
    np.testing.assert_allclose(np.array(trace["margin"], float), expected, rtol=1e-5, atol=1e-12)


def write_run(folder, lines, changes, cmps=("gws", "gwn")):
    folder.mkdir(parents=True)
    config = yaml.safe_load((STORED_RUN / "config.yaml").read_text())
    for key, value in changes.items():
        config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
    (folder / "config.yaml").write_text(json.dumps(config))
    spec = json.loads((STORED_RUN / "spec.json").read_text())
    spec["cmps"] = [spec["cmps"][0] | {"name": name} for name in cmps]
    (folder / "spec.json").write_text(json.dumps(spec))
    numbered = [
        {"epoch": epoch, "env_steps": 200 * epoch, "seconds": 0.5, **line}
        for epoch, line in enumerate(lines, 1)
    ]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(line) + "\n" for line in numbered))
    return folder


def pretraining_run(folder, seed, epochs=4, alpha=0.2, cmps=("gws", "gwn"), done=None, **changes):
    """The last CMP is drawn only in even epochs."""
    random = np.random.default_rng([seed, round(100 * alpha)])
    lines = []
    for epoch in range(1, (epochs if done is None else done) + 1):
        drawn = cmps if epoch % 2 == 0 else cmps[:-1]
        groups = [{"env": drawn[i % len(drawn)], "entropy": random.normal()} for i in range(20)]
        line = {key: random.normal() for key in ("entropy_mean", "entropy_cvar", "kl")}
        by_cmp = {name: random.normal() for name in drawn}
        lines.append(line | {"entropy_by_env": by_cmp, "groups": groups})
    changes = {"seed": seed, "epochs": epochs, "algorithm": {"alpha": alpha}, **changes}
    write_run(folder, lines, changes, cmps)
    shutil.copy(STORED_RUN / "heatmap.png", folder)
    return folder


def finetuning_run(folder, seed, task, init, returns, iterations=None, cmps=("gws", "gwn")):
    finetune = {"task": task, "iterations": iterations or len(returns)}
    if init:
        finetune["init"] = str(init)
    lines = [{"average_return": value, "success_rate": value / 2} for value in returns]
    return write_run(folder, lines, {"seed": seed, "finetune": finetune}, cmps)


def write_evaluation(path, horizon, entropies):
    envs = {
        name: {"entropy": value, "discrete_entropy": value + 4, "last_step_entropy": value - 1}
        for name, value in entropies.items()
    }
    path.write_text(json.dumps({"envs": envs, "horizon": horizon}))
