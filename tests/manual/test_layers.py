"""No folder of C++, and no module of roam_rl.policy, leads back to itself by what it includes."""

import ast
import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def folder_graph(root):
    graph = defaultdict(set)
    tops = [each.parent for each in root.glob("*/CMakeLists.txt")]
    for source in (path for top in tops for path in top.rglob("*") if path.suffix in {".h", ".cc"}):
        for name in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
            if (root / name).exists() and (root / name).parent != source.parent:
                graph[str(source.parent.relative_to(root))].add(str(Path(name).parent))
    return graph


def test_no_folders_include_each_other():
    graph = folder_graph(ROOT)
    assert "learner/rewards" in graph["learner/agents"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_circle_of_folders_would_be_found(tmp_path):
    for folder, other in {"a": "b/c", "b/c": "b", "b": "a"}.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / "x.h").write_text(f'#include "{other}/x.h"\n')
        (tmp_path / folder / "CMakeLists.txt").touch()
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(folder_graph(tmp_path)).prepare()


def test_no_modules_of_the_policy_package_import_each_other():
    graph = defaultdict(set)
    for source in (ROOT / "python/src/roam_rl/policy").glob("*.py"):
        for node in ast.walk(ast.parse(source.read_text())):
            if isinstance(node, ast.ImportFrom):
                names = {node.module, *(f"{node.module}.{each.name}" for each in node.names)}
                graph[f"roam_rl.policy.{source.stem}"] |= names
    assert "roam_rl.policy.episode" in graph["roam_rl.policy.policy"]
    graphlib.TopologicalSorter(graph).prepare()
