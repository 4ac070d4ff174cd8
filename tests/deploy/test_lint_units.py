"""The linter reads every source, or says which it cannot."""

import json
import os

from cluster_support import ROOT, run


def lint_units(folder, sources):
    (folder / "unity.cxx").write_text(f'#include "{folder}/a/x.cc"\n\n#include "{folder}/a/y.cc"\n')
    units = [folder / name for name in ("unity.cxx", "alone.cc", "generated.pb.cc")]
    for unit in units:
        unit.touch()
    commands = [{"file": str(unit), "output": f"{unit.name}.o"} for unit in units]
    (folder / "commands.json").write_text(json.dumps(commands))
    script = ["bash", "-c", 'source "$0"; lint_units commands.json', ROOT / "scripts/lint_units.sh"]
    path = {"PATH": f"{os.environ['ROAM_TOOLS']}:{os.defpath}"}
    return run(*script, input="\n".join([*sources, ""]), cwd=folder, env=path, check=False)


def test_each_unit_with_a_source_is_read_once(tmp_path):
    done = lint_units(tmp_path, ["a/x.cc", "a/y.cc", "alone.cc"])
    expected = [f"{tmp_path}/unity.cxx", "unity.cxx.o", f"{tmp_path}/alone.cc", "alone.cc.o"]
    assert (done.returncode, done.stdout.splitlines()) == (0, expected)


def test_a_source_that_nothing_compiles_fails(tmp_path):
    done = lint_units(tmp_path, ["a/x.cc", "b/nested/z.cc"])
    assert done.returncode == 1
    assert "b/nested/z.cc" in done.stderr
