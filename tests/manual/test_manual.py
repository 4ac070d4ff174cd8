"""The manual: its tutorial runs, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SMALL = {
    "rover.yaml": {
        "epochs": 2,
        "rollout": {"trajectories": 10, "horizon": 30},
        "finetune": {"steps": 200},
        "logging": {"heatmap_episodes": 2},
    },
    "study.yaml": {"seeds": 1, "finetune": {"tasks": "dock", "iterations": 2}},
}


@pytest.mark.slow
def test_the_tutorial_runs_at_small_size(tmp_path):
    roam = Path(os.environ["ROAM_BUILD_DIR"]) / "roam"
    for language, text in FENCE.findall((ROOT / "docs/tutorial.md").read_text()):
        if language == "sh":
            for line in text.splitlines():
                program, *words = shlex.split(line.replace("--steps 100000", "--steps 500"))
                assert program == "roam"
                done = subprocess.run(
                    [roam, *words], cwd=tmp_path, capture_output=True, text=True, timeout=300
                )
                assert done.returncode == 0, f"{line}\n{done.stderr}"
        else:
            name = text.splitlines()[0].removeprefix("# ")
            small = yaml.safe_dump(yaml.safe_load(text) | SMALL[name]) if name in SMALL else text
            (tmp_path / name).write_text(small)

    for made in ("rover-0/heatmap.png", "rover-0/episodes.gif", "study/report.html"):
        assert (tmp_path / "runs" / made).stat().st_size > 0
    for run in ("dock-pretrained", "dock-scratch"):
        lines = (tmp_path / "runs" / run / "metrics.jsonl").read_text().splitlines()
        assert ["average_return" in json.loads(line) for line in lines] == [True, True]
        assert run in (tmp_path / "report.html").read_text()


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page == PAGES[0] or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCE.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
