"""Configs that train in a moment, and what their runs leave."""

import json
import shutil

from env_client import ROOT, TESTS

EXAMPLES = ROOT / "examples/gymnasium"
SMALL = {
    "epochs": 2,
    "threads": 1,
    "algorithm": {"k": 4, "learning_rate": 1e-3, "max_steps": 5},
    "rollout": {"trajectories": 10, "horizon": 20, "shard_size": 5},
    "policy": {"hidden": [16], "prefit": {"steps": 0}},
    "logging": {"heatmap_episodes": 2},
}
SMALL_EVALUATION = {"episodes": 5, "horizon": 20, "k": 4}


def write_config(folder, env, **changes):
    """JSON is YAML. The toys lie beside the config, where the started server must find them."""
    shutil.copy(TESTS / "toy_envs.py", folder)
    config = SMALL | {"env": {"type": "gymnasium", "evaluation": SMALL_EVALUATION} | env} | changes
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"


def settings(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def metrics(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def small_preset(folder, preset, **changes):
    """A config for a built-in environment."""
    config = SMALL | {"extends": preset} | changes
    config["policy"] = SMALL["policy"] | changes.get("policy", {})
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"
