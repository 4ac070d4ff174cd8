"""deploy/slurm/roam.sbatch on a real Slurm. As root: ./run test python -m slurm"""

import json
import os
import shlex
import sys

import pytest
from cluster_support import (
    ROOT,
    SHORT,
    TINY,
    embedded_policy,
    epochs_done,
    policy,
    roam,
    sets,
    wait_for,
)
from slurm_cluster import Slurm

pytestmark = pytest.mark.slurm

TWO_NODES = ["--nodes=2", "--ntasks=2"]
ONE_NODE = ["--nodelist=node1", "--ntasks=1"]


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with Slurm(tmp_path_factory.mktemp("slurm")) as slurm:
        slurm.start()
        yield slurm


@pytest.fixture
def slurm(nodes):
    yield nodes
    nodes.run("scancel", "--user=root")
    wait_for("an empty queue", lambda: not nodes.run("squeue", "-h").stdout, pause=0.5)
    roles = ("learner", "actor", "envserver")
    wait_for("roam's processes to end", lambda: not any(map(nodes.processes, roles)), seconds=30)


def set_epochs(config, epochs):
    """The tests interrupt a run that is endless, and only then give it an end."""
    config.write_text((ROOT / "configs/slope.yaml").read_text().replace(": 150", f": {epochs}"))


def actors(job):
    done = job.slurm.run(roam(), *shlex.split(job.status_command()), "--json")
    return {actor["name"] for actor in json.loads(done.stdout)["actors"]}


def test_requeue_and_pre_emption_resume_the_run(slurm, tmp_path):
    config, folder = tmp_path / "my config.yaml", tmp_path / "runs/slope-0"
    set_epochs(config, 100_000)
    job = slurm.submit(tmp_path, TWO_NODES, config.name, *sets(TINY))
    wait_for("both actors", lambda: len(actors(job)) == 2, pause=0.5)
    assert {name.split(":")[0] for name in actors(job)} == {"node1", "node2"}
    wait_for("an epoch", lambda: epochs_done(folder))
    slurm.run("scontrol", "requeue", job.number)
    job.wait_until("PENDING")
    first = (folder / "metrics.jsonl").read_text()

    wait_for("more epochs", lambda: epochs_done(folder) > first.count("\n"))
    slurm.run("sbatch", "-purgent", "--ntasks=4", "--wrap=true", cwd=tmp_path)
    job.wait_until("PENDING")
    epochs = epochs_done(folder) + 3
    set_epochs(config, epochs)

    assert job.exit_code() == 0
    assert job.field("Restarts") == "2"
    assert job.log().count("to watch") == 3
    assert not job.token_file.exists()
    assert (folder / "metrics.jsonl").read_text().startswith(first)  # With its timings.
    assert epochs_done(folder) == epochs
    assert policy(folder) == embedded_policy(tmp_path / "embedded", config, *sets(TINY))


def test_jobs_share_a_node_but_no_port_or_token(slurm, tmp_path):
    endless = ["slope", "--epochs=100000", *sets(TINY)]
    jobs = [slurm.submit(tmp_path, ONE_NODE, *endless, f"--seed={seed}") for seed in (1, 2)]
    for job in jobs:
        wait_for("its actor", lambda job=job: actors(job), pause=0.5)
    assert actors(jobs[0]) != actors(jobs[1])

    assert len(slurm.processes("actor")) == 2
    for job in jobs:
        assert job.token_file.stat().st_mode & 0o777 == 0o600
        token = job.token_file.read_text().strip()
        assert token not in str(slurm.command_lines()) + job.log()
    mixed = [*shlex.split(jobs[0].status_command())[:-1], jobs[1].token_file]
    refused = slurm.run(roam(), *mixed, check=False)
    assert refused.returncode == 1
    assert "token" in refused.stderr


def test_the_learner_alone_gets_the_only_gpu(slurm, tmp_path):
    options = ["--gres=gpu:1", "--cpus-per-task=2", ":", "--ntasks=2"]
    job = slurm.submit(tmp_path, options, "slope", "--epochs=100000", *sets(TINY))
    wait_for("both actors", lambda: len(actors(job)) == 2, pause=0.5)
    wait_for("an epoch", lambda: epochs_done(tmp_path / "runs/slope-0"))
    assert {name.split(":")[0] for name in actors(job)} == {"node1"}
    assert "--learner node2:" in job.status_command()
    for role, sees_gpu in {"learner": True, "actor": False}.items():
        for process in slurm.processes(role):
            variables = slurm.run("cat", f"/proc/{process}/environ").stdout.split("\0")
            assert ("CUDA_VISIBLE_DEVICES=0" in variables) == sees_gpu


def test_a_crashed_actor_or_env_server_is_replaced(slurm, tmp_path):
    job = slurm.submit(tmp_path, ONE_NODE, "slope", "--epochs=100000", *sets(TINY))
    folder = tmp_path / "runs/slope-0"
    for role in ("actor", "envserver"):
        old = wait_for("an actor", lambda: actors(job), pause=0.5)
        (victim,) = slurm.processes(role)
        slurm.run("bash", "-c", f"kill -KILL {victim}")
        wait_for("another actor", lambda old=old: actors(job) - old, pause=0.5)
        done = epochs_done(folder)
        wait_for("more epochs", lambda done=done: epochs_done(folder) > done + 1)
    assert len(slurm.processes("envserver")) == 1


@pytest.mark.parametrize("example", ["mjcf/crawler.yaml", "gymnasium/raft.yaml"])
def test_own_environment_on_one_node(slurm, tmp_path, example):
    config = ROOT / "examples" / example
    variables = {"ROAM_MODELS": str(config.parent)}
    if "raft" in example:
        python = os.environ.get("ROAM_PYTHON", sys.executable)
        server = f"{python} -B -m roam_rl.serve raft:make"
        variables = {"ROAM_ENVSERVER": server, "PYTHONPATH": str(config.parent)}
    arguments = [config, "--epochs=2", *sets(SHORT)]
    job = slurm.submit(tmp_path, ["--nodes=1", "--ntasks=2"], *arguments, "--out=run", **variables)
    assert job.exit_code() == 0
    assert policy(tmp_path / "run") == embedded_policy(tmp_path / "embedded", *arguments)


@pytest.mark.parametrize(
    ("arguments", "variables", "code", "message"),
    [
        ([], {}, 2, "usage"),
        (["slope"], {"ROAM": "absent"}, 2, "cannot find absent"),
        (["slope", "--set=rollout.horizn=1"], {}, 2, "horizn"),
        (["slope"], {"ROAM_ENVSERVER": "false"}, 143, "did not start"),
    ],
)
def test_a_job_that_cannot_train_ends(slurm, tmp_path, arguments, variables, code, message):
    job = slurm.submit(tmp_path, ONE_NODE, *arguments, **variables)
    assert job.exit_code() == code
    assert message in job.log()
