"""Generates the protocol's stubs into `roam_rl.proto` whenever the package is built.

`./run wheel` also names the folder of the compiled program in ROAM_NATIVE, which then goes inside.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

NATIVE = os.environ.get("ROAM_NATIVE")


class DeclareCommand(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        # Without the program, a `roam` command would hide the real one on the path.
        metadata["scripts"] = {"roam": "roam_rl.program:main"} if NATIVE else {}


class AddBuiltFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if NATIVE:
            torch = Path(NATIVE, "torch-version").read_text().strip()
            build_data["dependencies"].append(f"torch=={torch}.*")
            build_data["force_include"][NATIVE] = "roam_rl/native"
            build_data["pure_python"] = False
            build_data["tag"] = "py3-none-manylinux_2_28_x86_64"
        protos = Path(self.root).parent / "proto"
        package = Path(self.root) / "src/roam_rl/proto"
        if protos.is_dir():
            generate(protos, package)
        elif not (package / "environment_pb2.py").exists():  # A source distribution has the stubs.
            raise FileNotFoundError(f"{protos} is missing; build from a whole checkout of roam")


def generate(protos: Path, package: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [f"--{kind}_out={scratch}" for kind in ("python", "pyi", "grpc_python")]
        sources = [f"{protos}/roam/v1/{name}.proto" for name in ("spec", "environment", "reward")]
        if protoc.main(["protoc", f"--proto_path={protos}", *outputs, *sources]) != 0:
            raise RuntimeError(f"protoc could not compile {protos}")
        for stub in Path(scratch, "roam/v1").iterdir():
            # protoc names Python modules after the files' paths. Names on the wire do not change.
            text = stub.read_text("utf-8").replace("from roam.v1 ", "from roam_rl.proto ")
            text = text.replace(f"'roam.v1.{stub.stem}'", f"'roam_rl.proto.{stub.stem}'")
            (package / stub.name).write_text(text, "utf-8")
