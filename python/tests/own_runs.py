"""Runs on the environments of awkward_envs.py, with next to no settings."""

import json
import shutil

import yaml
from env_client import TESTS
from small_runs import metrics, settings


class OwnRun:
    def __init__(self, roam, path, log):
        self.roam, self.path, self.log = roam, path, log
        self.config = yaml.safe_load((path / "config.yaml").read_text())
        self.spec = json.loads((path / "spec.json").read_text())

    def curve(self, key):
        return [epoch[key] for epoch in metrics(self.path)]

    def evaluate(self, *flags):
        return json.loads(self.roam("eval", self.path, "--json", *flags).stdout)


def own_runs(roam, folder):
    shutil.copy(TESTS / "awkward_envs.py", folder)

    def run(name, *keys, steps=6000, horizon=40, command="train", flags=(), code=0, **kwargs):
        out = folder / f"run-{len(list(folder.glob('run-*.yaml')))}"
        env = {"type": "gymnasium", "id": f"awkward_envs:{name}", "kwargs": kwargs}
        rollout = {"rollout": {"horizon": horizon}} if horizon else {}
        config = out.with_suffix(".yaml")
        config.write_text(json.dumps({"threads": 1, "env": env} | rollout))
        words = [command, config, "--steps", steps, "--out", out, *settings(*keys), *flags]
        log = roam(*words, code=code).stderr
        return log if code else OwnRun(roam, out, log)

    return run
