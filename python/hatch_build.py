"""Generates the protocol's stubs into `roam_rl.proto` whenever the package is built."""

import tempfile
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos = Path(self.root).parent / "proto"
        package = Path(self.root) / "src/roam_rl/proto"
        if protos.is_dir():
            generate(protos, package)
        elif not (package / "environment_pb2.py").exists():  # A source distribution has the stubs.
            raise FileNotFoundError(f"{protos} is missing; build from a whole checkout of roam")


def generate(protos: Path, package: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [f"--{kind}_out={scratch}" for kind in ("python", "pyi", "grpc_python")]
        sources = [f"{protos}/roam/v1/{name}.proto" for name in ("spec", "environment")]
        if protoc.main(["protoc", f"--proto_path={protos}", *outputs, *sources]) != 0:
            raise RuntimeError(f"protoc could not compile {protos}")
        for stub in Path(scratch, "roam/v1").iterdir():
            # protoc names Python modules after the files' paths. Names on the wire do not change.
            text = stub.read_text("utf-8").replace("from roam.v1 ", "from roam_rl.proto ")
            text = text.replace(f"'roam.v1.{stub.stem}'", f"'roam_rl.proto.{stub.stem}'")
            (package / stub.name).write_text(text, "utf-8")
