"""A run from someone else runs no code that this user has not trained with."""

import json
import shutil

import pytest
import yaml
from small_runs import write_config

OWN = {"id": "toy_envs:make", "kwargs": {"kind": "Walk"}}
EAST = {"tasks": [{"name": "east", "features": [0], "above": 0.1, "iterations": 1, "steps": 20}]}


@pytest.fixture(scope="module")
def home(roam, tmp_path_factory):
    """The folder of a user who has trained `run` with a module of their own."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder / "state"))
        patch.chdir(folder)
        roam("train", write_config(folder, OWN, epochs=0, **EAST), "--out", "run")
    return folder


@pytest.fixture(autouse=True)
def user(home, tmp_path, monkeypatch):
    shutil.copytree(home / "state", tmp_path / "state")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


def shared(run, folder, env, **changes):
    shutil.copytree(run, folder)
    config = yaml.safe_load((folder / "config.yaml").read_text())
    (folder / "config.yaml").write_text(json.dumps(config | {"env": config["env"] | env} | changes))
    return folder


def sweep_of(run):
    file = run.parent / "sweep.yaml"
    file.write_text(json.dumps({"variants": [{"name": "theirs", "run": run.name}]}))
    return file


COMMANDS = {
    "eval": lambda run: ["eval", run],
    "render": lambda run: ["render", run, "--steps", 2],
    "collect": lambda run: ["collect", run, "--episodes", 1, "--out", "data"],
    "finetune": lambda run: ["finetune", run, "--task", "east"],
    "train": lambda run: ["train", run / "config.yaml"],
    "actors": lambda run: ["learner", run / "config.yaml", "--listen", 0, "--actors", 1],
    "sweep": lambda run: ["sweep", sweep_of(run)],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_calls_a_strangers_function_without_trust(roam, home, tmp_path, command):
    made = tmp_path / "made"
    env = {"id": "os:mkdir", "kwargs": {"path": str(made)}}
    words = COMMANDS[command](shared(home / "run", tmp_path / "theirs", env))
    message = roam(*words, code=2).stderr
    assert "have not trained with: env.id 'os:mkdir'" in message
    assert "add --trust" in message
    assert not made.exists()
    assert "expected a gymnasium.Env" in roam(*words, "--trust", code=2).stderr
    assert made.exists()


@pytest.mark.parametrize(
    "env",
    [
        {"feature_function": "os:system"},
        {"kwargs": {"kind": "Walk", "log": "notes.txt"}},
        {"cmps": [{"kwargs": {"log": ["notes.txt"]}}]},
        {"id": "Ant-v5", "kwargs": {"xml_file": "notes.txt"}},
    ],
    ids=["feature_function", "kwargs", "cmp", "registered"],
)
def test_other_functions_and_text_arguments_need_trust(roam, home, tmp_path, env):
    run = shared(home / "run", tmp_path / "theirs", env)
    assert "add --trust" in roam("eval", run, code=2).stderr


def test_a_run_without_its_spec_is_no_more_trusted(roam, home, tmp_path):
    run = shared(home / "run", tmp_path / "theirs", {"id": "os:getcwd"})
    for name in ("spec.json", "policy.safetensors"):
        (run / name).unlink()
    assert "add --trust" in roam("finetune", run, "--task", "east", code=2).stderr


def test_the_users_own_runs_and_other_numbers_need_no_flag(roam, home, tmp_path):
    roam("finetune", home / "run", "--task", "east", "--out", "tuned")
    roam("eval", "tuned")
    roam(
        "eval",
        shared(home / "run", tmp_path / "theirs", {"kwargs": OWN["kwargs"] | {"drift": 0.1}}),
    )


def test_trust_lasts_only_once_the_user_has_trained(roam, home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "newcomer"))
    roam("eval", home / "run", "--trust")
    roam("eval", home / "run", code=2)
    roam("finetune", home / "run", "--task", "east", "--out", "tuned", "--trust")
    roam("eval", "tuned")


def test_a_folder_that_the_user_names_in_training_is_remembered(roam, home, tmp_path):
    (tmp_path / "code").mkdir()
    shutil.copy(home / "toy_envs.py", tmp_path / "code")
    roam("finetune", home / "run", "--task", "east", "--out", "tuned", "--models", "code")
    roam("eval", "tuned")


def plant(folder, marker):
    for name in ("sitecustomize.py", "gymnasium.py", "toy_envs.py"):
        (folder / name).write_text(f"open({str(marker)!r}, 'w')")


def test_a_strangers_folder_is_never_on_the_path(roam, home, tmp_path, monkeypatch):
    marker, theirs = tmp_path / "imported", tmp_path / "theirs"
    plant(shared(home / "run", theirs, {}, env_folder=str(theirs)), marker)
    monkeypatch.chdir(theirs)
    assert "give --models DIR or --trust" in roam("eval", ".", code=2).stderr
    roam("eval", ".", "--models", home)
    roam("eval", home / "run")
    assert not marker.exists()


def test_gymnasiums_own_environments_open_anywhere(roam, tmp_path, monkeypatch):
    marker, run = tmp_path / "imported", tmp_path / "run"
    config = write_config(tmp_path, {"id": "Pendulum-v1", "kwargs": {"g": 2}}, epochs=0)
    roam("train", config, "--out", run)
    for folder in (tmp_path, run):
        plant(folder, marker)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "newcomer"))
    monkeypatch.chdir(run)
    roam("finetune", ".", "--task", "reward", "--iterations", 0, "--out", tmp_path / "tuned")
    roam("eval", tmp_path / "tuned", "--episodes", 5)
    assert not marker.exists()


def test_a_sweep_needs_no_home_and_moves_with_its_module(roam, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    project = tmp_path / "project"
    project.mkdir()
    write_config(project, OWN, epochs=0)
    (project / "s.yaml").write_text("config: config.yaml")
    roam("sweep", project / "s.yaml", "--out", project / "out")
    log = (project / "out/pretrain/config/seed-0/sweep.log").read_text()
    assert "opening this run later will need --trust" in log

    # What the stored config names by now is neither there nor the user's.
    moved = project.rename(tmp_path / "moved")
    stored = moved / "out/pretrain/config/seed-0/config.yaml"
    stored.write_text(stored.read_text().replace("toy_envs:make", "os:getcwd"))
    shutil.rmtree(moved / "out/evaluations")
    roam("sweep", moved / "s.yaml", "--out", moved / "out")
    assert (moved / "out/evaluations/config/seed-0/default.json").exists()
