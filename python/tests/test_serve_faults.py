"""Bad requests and faulty environments end one stream, with a message that names the cause."""

import json

import numpy as np
import pytest
from env_client import Server, Stream, failure

CHOOSER = {"kind": "Sampler", "action": "choice"}
AFTER_THE_PROBE = 9


def fault_of(toys, fault, **settings):
    kwargs = {"kind": "Faulty", "fault": fault, "at": AFTER_THE_PROBE}
    stream = toys.open(cmps=[{"name": "leaky", "kwargs": kwargs}], **settings)
    stream.reset([1])
    for _ in range(AFTER_THE_PROBE - 1):
        stream.step([0, 0])
    return failure("INTERNAL", stream.step, [0, 0]).details()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("exit", "SystemExit: 3"),
        ("nan", "obs.1 is nan; expected a finite float32"),
        ("nan-info", "info.drift is inf"),
        ("nan-reward", "the reward is nan"),
        ("no-info", "after step(), info.drift is missing"),
        ("shape", "obs has shape (3,); expected (2,)"),
        ("text", "obs is 'hello'; expected numbers of shape (2,)"),
        ("old-api", "expected (observation, reward, terminated, truncated, info)"),
    ],
)
def test_names_the_fault_and_the_cmp(toys, fault, message):
    details = fault_of(toys, fault, task="reward", features="info.drift")
    assert details.startswith("in CMP 'leaky', ")
    assert message in details


def test_a_traceback_starts_in_the_users_code_and_is_logged(toys):
    details = fault_of(toys, "raise")
    assert "in capsize" in details
    assert details.endswith("ValueError: the boat sank")
    assert "roam_rl" not in details
    assert details in toys.log


def test_a_long_traceback_loses_its_middle(toys):
    details = fault_of(toys, "raise-long")
    assert "first words" in details
    assert details.endswith("last words")
    assert len(details) + 5 * details.count("é") + 2 * details.count("%") <= 6000


def test_blames_the_feature_function():
    with Server("toy_envs:make", "--feature-function", "toy_envs:features") as server:
        error = failure("INVALID_ARGUMENT", server.describe, kwargs={"spoil_features": True})
        assert error.details().startswith("env.feature_function: ")
        assert error.details().endswith("ValueError: no features today")


@pytest.mark.parametrize(
    ("opening", "message"),
    [
        ({"slots": 0}, "expected 1 to 65536 slots, got 0"),
        ({"slots": 65536, "kwargs": {"kind": "Sampler", "observation": "large-image"}}, "256 MiB"),
        ({"kwargs": {"padding": "x" * 2**24}}, "expected settings of at most 16 MiB"),
        ({"kwargs": {"deep": json.loads("[" * 31 + "]" * 31)}}, "nested more than 32 deep"),
        ({"task": "fly"}, "unknown task 'fly'; expected one of reward"),
        ({"render": True, "kwargs": CHOOSER}, "cannot render"),
    ],
)
def test_refuses_a_bad_open(toys, opening, message):
    assert message in failure("INVALID_ARGUMENT", toys.open, **opening).details()


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "expected an Open, Reset, Step or Render"),
        ({"reset": {"slots": [{}, {}]}}, "expected at most 1 resets, got 2"),
        ({"reset": {"slots": [{"slot": 1}]}}, "expected a slot from 0 to 0, got 1"),
        ({"reset": {"slots": [{"cmp": -1}]}}, "expected a CMP from 0 to 1, got -1"),
        ({"reset": {"slots": [{}]}}, "takes 1 parameter, each within its range"),
        ({"reset": {"slots": [{"parameters": [0.6]}]}}, "each within its range"),
        ({"step": {"actions": b"abc"}}, "not whole float32 values"),
        ({"step": {"actions": bytes(8)}}, "expected 1 actions of 1 values, got 2 values"),
        ({"step": {"actions": np.float32("nan").tobytes()}}, "is nan; expected a finite one"),
        ({"step": {"actions": np.float32(4).tobytes()}}, "is 4; expected a choice from 0 to 3"),
        ({"step": {"actions": np.float32(0.5).tobytes()}}, "is 0.5; expected a choice"),
        ({"render": {"size": 4096}}, "expected a size from 16 to 2048"),
    ],
)
def test_refuses_a_bad_request(toys, request_, message):
    stream = toys.open(kwargs=CHOOSER, cmps=[{"ranges": {"drift": [0, 1]}}])
    stream.reset([1], parameters=[0])
    assert message in failure("INVALID_ARGUMENT", stream.send, **request_).details()


def test_refuses_requests_out_of_order(toys):
    def refusal(call, *arguments, **keywords):
        return failure("FAILED_PRECONDITION", call, *arguments, **keywords).details()

    assert "starts with Open" in refusal(Stream(toys.stub).reset, [1])
    assert "has only one" in refusal(toys.open().send, open={"slots": 1})
    assert "say so in its Open" in refusal(toys.open().send, render={"size": 64})
    assert "must be reset" in refusal(toys.open(render=True).send, render={"size": 64})

    half_reset = toys.open(2)
    half_reset.reset({0: 1})
    assert refusal(half_reset.step, np.zeros(4)) == "slot 1 must be reset before it can step"
    ended = toys.open(kwargs={"terminate_at": 1})
    ended.reset([1])
    ended.step([0, 0])
    assert refusal(ended.step, [0, 0]) == "slot 0 must be reset before it can step"
