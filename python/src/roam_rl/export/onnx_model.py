"""One step of a policy as an ONNX graph, traced from its PyTorch module."""

import json
import logging
import os
import tempfile
import warnings
from pathlib import Path
from typing import cast

import onnx
import onnxscript  # noqa: F401 - PyTorch's exporter needs it, and its absence is plainest here.
import torch
from google.protobuf.message import DecodeError
from torch import Tensor, nn

from roam_rl.policy.file import load_policy
from roam_rl.policy.policy import Policy
from roam_rl.policy.torch_policy import TorchPolicy

_PRODUCER = "roam_rl"
_OPSET = 18
_TRACED_BATCH = 2  # The tracer takes a size of 1 for a constant.


class _Step(nn.Module):
    """It draws nothing: the caller samples the action, and a mixture's member."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        each = [TorchPolicy(one.architecture, one.tensors) for one in policy.members or [policy]]
        self.members = nn.ModuleList(each)
        self.architecture = policy.architecture
        self.state_width = each[0].state_width

    def example_inputs(self) -> dict[str, Tensor]:
        own, batch = self.architecture, _TRACED_BATCH
        if own.observation_choices:
            inputs = {"observation": torch.zeros(batch, dtype=torch.int64)}
        else:
            inputs = {"observation": torch.zeros(batch, *(own.image or [own.observation_width]))}
        if self.state_width:
            inputs["state"] = torch.zeros(batch, self.state_width)
            inputs["restart"] = torch.ones(batch, dtype=torch.bool)
        if own.members:
            inputs["member"] = torch.zeros(batch, dtype=torch.int64)
        return inputs

    def output_names(self) -> list[str]:
        names = ["mean", "log_std"] if self.architecture.gaussian else ["logits"]
        return [*names, "next_state"] if self.state_width else names

    def forward(
        self,
        observation: Tensor,
        state: Tensor | None = None,
        restart: Tensor | None = None,
        member: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        results = []
        for policy in cast(list[TorchPolicy], self.members):
            outputs, after = policy.advance(observation, state, restart)
            log_std = [policy.log_std.expand_as(outputs)] if self.architecture.gaussian else []
            results.append((outputs, *log_std, after) if self.state_width else (outputs, *log_std))
        if member is None:
            return results[0]
        index = member[None, :, None]
        return tuple(
            torch.stack(each).gather(0, index.expand(1, *each[0].shape))[0]
            for each in zip(*results, strict=True)
        )


def export(run: str | os.PathLike[str], file: str | os.PathLike[str]) -> None:
    """Raises as `load_policy` does, and FileExistsError if `file` is not an earlier export."""
    policy, target = load_policy(run), Path(file)
    if target.exists() and not _is_export(target):
        raise FileExistsError(f"{target} exists and is not a model that roam wrote; name another")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"the folder {target.parent} does not exist")
    model = _trace(_Step(policy).eval())
    model.producer_name = _PRODUCER
    if policy.members:
        model.metadata_props.add(key="shares", value=json.dumps(policy.tensors["shares"].tolist()))
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(model.SerializeToString())
        draft.replace(target)


def _trace(step: _Step) -> onnx.ModelProto:
    inputs = step.example_inputs()
    # The exporter remarks on its own internals, and on packages that no policy needs.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            step,
            kwargs=inputs,
            input_names=list(inputs),
            output_names=step.output_names(),
            dynamic_shapes={name: {0: "batch"} for name in inputs},
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # These hold stack traces, with the paths of this machine.
    for part in (model.graph, *model.graph.node, *model.graph.value_info):
        part.ClearField("metadata_props")
    return model


def _is_export(path: Path) -> bool:
    try:
        return onnx.ModelProto.FromString(path.read_bytes()).producer_name == _PRODUCER
    except DecodeError:
        return False
