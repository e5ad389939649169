"""With the speed-ups, every kind of training gives stock's results, byte for byte."""

import os
import shutil

import psutil
import pytest

from fleet.agent.job import GRAPHICS_VARIABLE
from fleet.agent.warden.display import Display
from fleet.cli.output import Output
from fleet.runtimes.cache import Cache
from tests.support.kinds import KINDS, random_kind
from tests.support.project import REPOSITORY
from tests.support.stock import Stock

GRAPHS = {"action graph", "value graph", "update graph"}
QUICK = {"hybrid", "sac", "poca-self-play"}
OURS = ("--runtime", "process", "--seed", "7")


def compare(project, kind, release="1.1.0", variables=None):
    """Returns Fleet's run."""
    kind.write(project, release)
    stock = Stock(project, release)
    stock.variables |= variables or {}
    if "one.demo" in str(kind.changes):
        stock.python(REPOSITORY / "tests/players/record_demo.py", "one.demo")
    graphics = ["--graphics", "xvfb"] if "--camera" in kind.player else []
    project.train("ours", *OURS, *graphics, player=kind.player)
    stock.train("stock", "--seed", "7", player=kind.player)
    stock.assert_equal("ours", "stock")
    run = project.run("ours")
    assert run.events("speedup_dropped") == []
    assert {"recording", "minibatches", "messages"} <= set(run.wait_for("speedups")["used"])
    return run


def graphs_of(run):
    return {event["lever"] for event in run.events("speedup_checked")}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(it, marks=[] if it in QUICK else pytest.mark.long)
        for it in KINDS
        if it != "camera"
    ],
)
def test_kind(project, name):
    assert graphs_of(compare(project, KINDS[name])) == GRAPHS


@pytest.mark.long
def test_camera(project, tmp_path, monkeypatch):
    if not shutil.which("Xvfb"):
        monkeypatch.setenv(GRAPHICS_VARIABLE, str(Cache(Output()).graphics(vulkan=False) or ""))
    display = Display()
    with (tmp_path / "xvfb.log").open("wb") as log:
        screen = {k: v for k, v in display.variables(tmp_path, log).items() if k != "PATH"}
    try:
        assert graphs_of(compare(project, KINDS["camera"], variables=screen)) == GRAPHS
    finally:
        psutil.Process(display.pids[0]).terminate()


@pytest.mark.long
@pytest.mark.parametrize("seed", os.environ.get("FLEET_TEST_SEED", "1,2,3,4,5,6").split(","))
def test_random_config(project, seed):
    assert graphs_of(compare(project, random_kind(int(seed)))) == GRAPHS


@pytest.mark.long
@pytest.mark.parametrize("name", ["lstm", "sac", "poca-self-play"])
@pytest.mark.parametrize("release", ["1.0.0", "0.30.0", "0.29.0", "0.28.0"])
def test_earlier_release(project, release, name):
    run = compare(project, KINDS[name], release)
    assert graphs_of(run) == (GRAPHS if release == "1.0.0" else set())


@pytest.mark.long
@pytest.mark.parametrize("name", ["lstm", "sac"])
def test_each_resumes_what_the_other_began(project, name):
    kind, stock = KINDS[name], Stock(project)
    compare(project, kind)
    kind._replace(steps=2 * kind.steps).write(project)
    project.train("stock", *OURS, "--resume", player=kind.player)
    stock.train("ours", "--seed", "7", "--resume", player=kind.player)
    assert any("@4000" in it for it in stock.assert_equal("ours", "stock"))
    assert graphs_of(project.run("stock")) == GRAPHS
