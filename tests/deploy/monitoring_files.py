"""Reads the shipped rules and dashboards."""

import json
import re
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
PROMETHEUS = ROOT / "deploy/prometheus"
GRAFANA = ROOT / "deploy/grafana"
RULES = [
    rule
    for group in yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}
DASHBOARDS = {
    name: json.loads((GRAFANA / f"dashboards/{name}.json").read_text())
    for name in ("learning", "fleet")
}
# Every query of every panel, under names like "fleet/RPC latency/A".
TARGETS = {
    f"{name}/{panel['title']}/{target['refId']}": target
    for name, dashboard in DASHBOARDS.items()
    for panel in dashboard["panels"]
    if panel["type"] != "row"
    for target in panel["targets"]
}


def expand(query, variables):
    """Fills in Grafana's variables; an unknown one is a KeyError."""
    return re.sub(r"\$(\w+)", lambda match: variables[match[1]], query)


def metric_names(text):
    return set(re.findall(r"\broam_\w+", text))
