"""A page in a real browser. Opt in with `-m browser`; needs Chromium."""

import contextlib
import csv
import xml.etree.ElementTree as ET

import pytest
from study_browser import Browser
from study_support import (
    HOSTILE,
    finetuning_run,
    metric,
    pretraining_run,
    roam,
    write_evaluation,
)

pytestmark = pytest.mark.browser

FIRST_PLOT = "document.querySelector('.plot')"
DRAWN = "document.querySelectorAll('.plot.js-plotly-plot').length"
CMPS = ("<i>a</i>", "2024-01-01")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with contextlib.closing(Browser(tmp_path_factory.mktemp("browser"))) as started:
        yield started


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for seed in range(2):
        run = pretraining_run(folder / f"a{seed}", seed, name=HOSTILE, cmps=CMPS)
        write_evaluation(run / "eval.json", 400, dict.fromkeys(CMPS, seed + 1.0))
        pretraining_run(folder / f"b{seed}", seed, alpha=1, name="=other", cmps=CMPS)
        for task in range(150):
            tuned = folder / f"tuned/{seed}-{task}"
            finetuning_run(tuned, seed, f"<u>/{task}", run, [0, task / 150], cmps=CMPS)
    pretraining_run(folder / "c <b>", 2, done=1, name=HOSTILE, cmps=CMPS)
    roam("report", folder, "--title", HOSTILE)
    return folder


def names_drawn(browser):
    return browser.run(f"{FIRST_PLOT}.data.filter((one) => one.name).length")


def choose(browser, selector, index):
    browser.run(
        f"{{const menu = document.querySelector('{selector}'); menu.selectedIndex = {index};"
        " menu.dispatchEvent(new Event('change'));}"
    )
    browser.settle()


def test_every_chart_draws_offline_with_names_as_text(browser, folder):
    browser.open(folder / "report.html")
    plots = browser.run("document.querySelectorAll('.plot').length")
    assert 0 < browser.run(DRAWN) < plots < 20
    browser.run("dispatchEvent(new Event('beforeprint'))")
    assert browser.run(DRAWN) == plots

    assert browser.run("document.querySelector('h1').textContent") == HOSTILE
    assert browser.run("document.querySelector('.legend button').textContent") == HOSTILE
    ticks = browser.run("[...document.querySelectorAll('.plot text')].map((t) => t.textContent)")
    assert {*CMPS, HOSTILE[:31] + "…"} <= set(ticks)
    assert any(text.startswith("VaR ") for text in ticks)
    browser.run(f"Plotly.Fx.hover({FIRST_PLOT}, {{xval: 2}})")
    browser.settle()
    assert HOSTILE in browser.run(f"{FIRST_PLOT}.querySelector('.hoverlayer').textContent")
    assert browser.run("document.querySelectorAll('main :is(a, b, i, u), [onerror]').length") == 0
    assert browser.run("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 2

    assert browser.run("window.hacked") is None
    assert browser.complaints() == []
    asked = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in asked if not url.startswith("data:")] == [
        (folder / "report.html").as_uri()
    ]


def test_the_controls_redraw(browser, folder):
    browser.open(folder / "report.html")
    assert names_drawn(browser) == 2
    browser.run("document.querySelector('.legend button').click()")
    assert names_drawn(browser) == 1
    for expected in (1, 2):
        browser.run(
            "document.querySelector('.legend button')"
            ".dispatchEvent(new MouseEvent('click', {shiftKey: true}))"
        )
        assert names_drawn(browser) == expected
    choose(browser, "nav select", 1)
    assert browser.run(f"{FIRST_PLOT}.data.at(-1).x") == [200, 400, 600, 800]
    choose(browser, "figure select", 1)
    label = "document.querySelector('figure:has(select) .ytitle').textContent"
    assert browser.run(label) == "seconds"
    assert browser.complaints() == []


def test_a_chart_is_saved_as_svg_and_csv(browser, folder):
    browser.open(folder / "report.html")
    for button in range(2):
        browser.download(f"document.querySelectorAll('figcaption button')[{button}].click()")
    picture = ET.parse(browser.downloads / "Mean-entropy.svg")
    assert {"Mean entropy", HOSTILE} <= set(picture.getroot().itertext())
    with (browser.downloads / "Mean-entropy.csv").open() as file:
        rows = list(csv.DictReader(file))
    finals = [metric(folder / f"b{seed}", "entropy_mean")[-1] for seed in range(2)]
    assert (rows[0]["variant"], rows[-1]["variant"]) == (HOSTILE, "'=other")
    assert float(rows[-1]["mean"]) == pytest.approx(sum(finals) / 2)
    assert browser.complaints() == []


def test_a_phone_needs_no_sideways_scrolling(browser, folder):
    browser.open(folder / "report.html", width=400)
    assert browser.run("document.documentElement.scrollWidth") <= 400
