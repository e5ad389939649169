"""The speed-ups stand aside where they should, and say so."""

import re

import pytest

from tests.support.kinds import KINDS, NORMALIZED, Kind
from tests.support.plugins import write_plugin
from tests.support.project import REPOSITORY
from tests.support.stock import Stock

PROCESS = ("--runtime", "process")
WITH_LEVERS = REPOSITORY / "tests/trainers/learn_with_levers.py"


def report_of(run):
    return (run.path / "fleet/report.html").read_text()


@pytest.mark.long
@pytest.mark.parametrize("name", ["lstm", "sac"])
def test_graph_that_errs_is_dropped_and_leaves_no_trace(project, name):
    kind, stock = KINDS[name], Stock(project)
    kind.write(project)
    printed = stock.train("ours", "--seed=7", player=kind.player, program=[WITH_LEVERS, "wrong"])
    stock.train("stock", "--seed=7", player=kind.player)
    stock.assert_equal("ours", "stock")
    dropped = re.findall(r"Warning: the (\w+) is dropped: its result differed", printed)
    assert sorted(dropped) == ["action_graph", "update_graph", "value_graph"]


@pytest.mark.long
@pytest.mark.parametrize("name", ["lstm", "poca"])
def test_gpus_lever_learns_the_same_and_crosses_over_once_an_update(project, name):
    kind, stock = KINDS[name], Stock(project)
    kind.write(project)
    printed = stock.train("ours", "--seed=7", player=kind.player, program=[WITH_LEVERS, "gpu"])
    stock.train("stock", "--seed=7", player=kind.player)
    stock.assert_equal("ours", "stock")
    if name == "lstm":
        crossings = [tuple(map(int, it)) for it in re.findall(r"Crossings: (\d+) (\d+)", printed)]
        # An update's first minibatch reads the step and uploads the fields; an epoch's, its order.
        firsts = [it for it in crossings if it[0]]
        assert {reads for reads, _ in firsts} == {1} and len(crossings) >= 12 * len(firsts)
        assert sum(uploads for reads, uploads in crossings if not reads) == 2 * len(firsts)


@pytest.mark.long
def test_no_speedups_runs_stocks_code(project):
    KINDS["continuous"].write(project)
    project.train("ours", *PROCESS, "--seed", "7", "--no-speedups")
    run, stock = project.run("ours"), Stock(project)
    stock.train("stock", "--seed=7")
    stock.assert_equal("ours", "stock")
    assert run.wait_for("speedups")["used"] == [] and "Speed-ups: none." in run.log
    assert "Not used, since --no-speedups was given" in report_of(run)


@pytest.mark.long
def test_plugins_trainer_gets_none(project):
    write_plugin(project)
    project.train("ours", *PROCESS, "--pip", "./plugin")
    run = project.run("ours")
    assert run.wait_for("speedups")["used"] == [] and "The plugin updates" in run.log
    assert "a trainer is a plugin's" in run.log


def test_threaded_trainer_gets_no_graphs_and_a_long_horizon_is_warned_of(project):
    slow = "--step-wait-ms 20"
    Kind(slow, (NORMALIZED, {"threaded": True, "time_horizon": 1000})).write(project)
    shown = project.train("ours", *PROCESS, player=slow).stderr
    run = project.run("ours")
    assert "Not used, since a trainer is threaded: action graph, value graph" in run.log
    assert "recording, minibatches" in report_of(run) and run.events("speedup_checked") == []
    assert len(run.events("experience_waits", agents=12, horizon=1000, buffer=256)) == 1
    assert "may need more steps to learn" in shown
