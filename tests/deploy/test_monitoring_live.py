"""The dashboards and rules against a real Prometheus that scrapes a real distributed run."""

import json
import math
import re
import time
from types import SimpleNamespace

import pytest
from monitoring_files import DASHBOARDS, ROOT, RULES, TARGETS, expand, metric_names
from monitoring_stack import Stack, free_addresses

pytestmark = pytest.mark.slow

# 1 + 60 * 60 CMPs, of which an epoch draws 100 times.
CONFIG = """
extends: slope
epochs: 1000000
env:
  cmps:
    - {name: 'flat "C:\\ü"', weight: 0.1}
    - {name: hill, bins: 60, slope: {strength: [0, 0.1], direction: [0, 360]}}
algorithm: {k: 4, max_steps: 2}
rollout: {trajectories: 100, horizon: 20, group_size: 1, shard_size: 25}
policy: {hidden: [8], prefit: {steps: 0}}
logging: {heatmap_every: 0}
"""
MAX_ENV_LABELS = 65
OF_SAC = ("Critic's error", "Policy's entropy", "Temperature", "Replay")
OF_FINETUNING = [f"learning/{title}/A" for title in ("Average return", "Success rate", *OF_SAC)]


def replace_with_file(folder):
    while folder.is_dir():  # The learner may make it again in between.
        folder.rename(folder.with_name(str(time.monotonic_ns())))
        folder.touch()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run that waits for actors, trains until `end`, and then fails to write a checkpoint."""
    folder = tmp_path_factory.mktemp("monitoring")
    (folder / "config.yaml").write_text(CONFIG)
    prometheus, learner, *rest = free_addresses(9)
    envservers = rest[:2]
    metrics = {"learner": rest[2:3], "envserver": rest[3:5], "actor": rest[5:]}
    with Stack(folder, prometheus) as stack:
        start = time.time()
        stack.start_roam(
            *("learner", "config.yaml", "--out", "run", "--threads", "1", "--linger", "inf"),
            *("--listen", learner, "--metrics", *metrics["learner"]),
        )
        for listen, address in zip(envservers, metrics["envserver"], strict=True):
            stack.start_roam("envserver", "--listen", listen, "--metrics", address)
        stack.start_prometheus(metrics)
        stack.wait_for("roam_learner_actors == 0")
        for envserver, address in zip(envservers, metrics["actor"], strict=True):
            stack.start_roam(
                *("actor", "--learner", learner, "--envserver", envserver, "--metrics", address),
                *("--in-flight", "2"),
            )
        stack.wait_for("changes(roam_learner_env_steps[5m]) >= 2 and roam_learner_epoch >= 20")
        stack.wait_for(
            "count(changes(roam_actor_steps_total[5m]) > 0) == 2"
            " and count(changes(roam_envserver_steps_total[5m]) > 0) == 2"
        )
        end = time.time()
        replace_with_file(folder / "run/checkpoints")
        yield SimpleNamespace(stack=stack, start=start, end=end, folder=folder / "run")


@pytest.fixture(scope="module")
def tuning(tmp_path_factory):
    """A run that fine-tunes by SAC, with a Prometheus of its own."""
    folder = tmp_path_factory.mktemp("tuning")
    prometheus, metrics = free_addresses(2)
    with Stack(folder, prometheus) as stack:
        start = time.time()
        stack.start_roam(
            *("finetune", "point-maze", "--task", "near", "--iterations", "1000000"),
            *("--set", "tasks=[{name: near, features: [x, y], centre: [0, 0], radius: 0.3}]"),
            *("--set", "finetune.optimiser=sac", "--set", "finetune.sac.updates_per_step=0.05"),
            *("--set", "finetune.steps=400", "--threads", "1", "--metrics", metrics),
        )
        stack.start_prometheus({"learner": [metrics], "envserver": [], "actor": []})
        stack.wait_for("count_over_time(roam_learner_metric{name='temperature'}[5m]) >= 2")
        yield SimpleNamespace(stack=stack, start=start, end=time.time())


def variables_of(dashboard, run):
    """Each variable's first choice, as on opening the dashboard."""
    span = f"{math.ceil(run.end - run.start)}s"
    values = {"__range": span, "__rate_interval": span}
    for variable in DASHBOARDS[dashboard]["templating"]["list"]:
        if variable["type"] == "custom":
            values[variable["name"]] = variable["current"]["value"]
        elif variable["type"] == "query":
            query = expand(variable["query"], values)
            selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups()
            choices = run.stack.api(f"label/{label}/values", **{"match[]": selector})
            assert choices, f"no data for {query}"
            values[variable["name"]] = choices[0]
    return values


def ask(run, name, **overrides):
    """Runs a panel's query as Grafana would, and gives each series' labels and values."""
    target = TARGETS[name]
    query = expand(target["expr"], variables_of(name.split("/")[0], run) | overrides)
    if target.get("instant"):
        result = run.stack.query(query, time=run.end)
        return [(series["metric"], [float(series["value"][1])]) for series in result]
    start = run.end - math.ceil(run.end - run.start)
    result = run.stack.api("query_range", query=query, start=start, end=run.end, step=1)["result"]
    return [(series["metric"], [float(v) for _, v in series["values"]]) for series in result]


def latest(run, name):
    return [values[-1] for _, values in ask(run, name)]


@pytest.mark.parametrize("name", TARGETS)
def test_panel_has_finite_data_for_its_own_run_only(request, name):
    run = request.getfixturevalue("tuning" if name in OF_FINETUNING else "run")
    result = ask(run, name)
    assert result
    for labels, values in result:
        assert all(map(math.isfinite, values)), (labels, values)
        legend = set(re.findall(r"{{(\w+)}}", TARGETS[name].get("legendFormat", "")))
        assert legend - {"pod"} <= set(labels)  # Only Kubernetes has pods.
    assert not ask(run, name, namespace="another")
    assert not ask(run, name, release="another")


def test_panels_describe_the_run(run):
    assert latest(run, "fleet/Actors/A") == [2]
    assert latest(run, "fleet/Env servers/A") == [2]
    assert latest(run, "fleet/Shards an epoch/A") == [4]
    assert latest(run, "learning/State/A") == [1]
    for role in ("actor", "env server"):
        assert [rate > 0 for rate in latest(run, f"fleet/Steps a second by {role}/A")] == [True] * 2
    assert sum(latest(run, "fleet/An epoch's time by phase/A")) == pytest.approx(1)
    phases = ask(run, "fleet/An epoch's time by phase/A")
    (rollouts,) = (values[-1] for labels, values in phases if labels["phase"] == "rollout")
    gain = 1 / (1 - rollouts + rollouts / 50)  # Each actor has 50 trajectories.
    assert latest(run, "fleet/Best gain from more actors/A") == [pytest.approx(gain)]


def test_labels_stay_bounded_with_thousands_of_cmps(run):
    run.stack.wait_for("roam_learner_checkpoint_failures_total > 0")  # The file is then at rest.
    lines = (run.folder / "metrics.jsonl").read_text().splitlines()
    drawn = {env for line in lines for env in json.loads(line)["entropy_by_env"]}
    assert len(drawn) > 1000
    for metric in ("roam_learner_env_entropy", "roam_learner_tail_groups"):
        labels = set(run.stack.api("label/env/values", **{"match[]": metric}))
        assert len(labels) <= MAX_ENV_LABELS
        assert {"(others)", 'flat "C:\\ü"'} <= labels
    assert len(run.stack.api("series", **{"match[]": '{job="learner"}'})) < 250
    # Merging loses none of the tail, which is a fifth of the groups, and keeps none of an old one.
    (tail,) = run.stack.query("sum(roam_learner_tail_groups)")
    assert tail["value"][1] == "20"


def test_every_metric_that_is_used_or_documented_exists(run, tuning):
    used = metric_names(" ".join(each["expr"] for each in [*TARGETS.values(), *RULES]))
    stacks = (run.stack, tuning.stack)
    series = {name for stack in stacks for name in stack.api("label/__name__/values")}
    assert used - series == set()
    families = metric_names(" ".join(name for stack in stacks for name in stack.api("metadata")))
    assert metric_names((ROOT / "docs/monitoring.md").read_text()) == families


def test_only_the_failed_checkpoint_raises_an_alert(run):
    run.stack.wait_for('ALERTS{alertname="RoamCheckpointFailing", alertstate="firing"}')
    run.stack.wait_for("roam:learner_progress:timestamp_seconds")
    # The wait for actors may be long on a loaded machine.
    assert not run.stack.query('ALERTS{alertname!~"RoamNo.*", alertstate="firing"}', time=run.end)
    (group,) = run.stack.api("rules")["groups"]
    assert [rule for rule in group["rules"] if rule["health"] == "err"] == []
