"""Sweeps on this machine's engine: the queue, groups, comparing and TensorBoard."""

import json
import signal
import subprocess

import psutil
import pytest
import requests

from fleet import api
from tests.support.contract import use_in_this_process
from tests.support.project import ENDLESS, wait_until
from tests.support.sweeps import most_at_once, states_of, sweep_words

pytestmark = pytest.mark.usefixtures("engine")


def runners_of(project):
    mark = str(project.state / "queues")
    every = psutil.process_iter(["cmdline"])
    return [it for it in every if any(word.startswith(mark) for word in it.info["cmdline"] or [])]


def test_sweep_takes_turns_and_is_ranked(project, run_id):
    project.sample()
    words = sweep_words(project, run_id, "--set", "hidden_units=8,16", "--at-once", "1")
    ended = project.json(*words, "--seeds", "3")

    names = [f"{run_id}/hidden_units-{it}_seed-3" for it in (8, 16)]
    assert [(it["run_id"], it["state"]) for it in ended] == [(it, "finished") for it in names]
    assert most_at_once(ended) == 1
    assert "hidden_units: 16" in (project.run(names[1]).path / "configuration.yaml").read_text()
    wait_until(lambda: not runners_of(project), "the runner has left", seconds=20)
    assert not list(project.state.glob("tickets/*")) + list(project.state.glob("queues/*"))

    rows = project.json("compare", run_id)["rows"]
    by_id = {it["run_id"]: it["behaviors"][0] for it in ended}
    assert sorted(it["settings"]["hidden_units"] for it in rows) == [8, 16]
    assert [it["reward"] for it in rows] == sorted(it["reward"] for it in by_id.values())[::-1]
    assert all(len(it["settings"]) == 1 for it in rows)
    assert all(it["steps"] == by_id[it["runs"][0]]["step"] for it in rows)
    assert project.json("status", run_id) == project.json("status")
    assert "<polyline" in open(project.json("report", run_id)["path"]).read()  # noqa: SIM115

    assert "exists" in project.fleet(*words, "--seeds", "3", expect=2).stderr
    assert "No run is left" in project.fleet("sweep", "--run-id", run_id, "--resume").stderr
    assert project.json("rm", run_id) == {"removed": names}


@pytest.mark.long
def test_sweep_is_stopped_loses_its_queue_and_is_finished(project, run_id):
    project.sample(steps=ENDLESS)
    words = sweep_words(project, run_id, "--seeds", "1,2,3", "--at-once", "1", "--detach")
    project.fleet(*words)
    first = project.run(f"{run_id}/seed-1")
    first.wait_for_steps()
    assert states_of(project, run_id) == ["running", "queued", "queued"]
    assert "still going" in project.fleet(*words, "--resume", expect=2).stderr
    assert "still running" in project.fleet("rm", run_id, expect=2).stderr
    assert project.json("compare", run_id)["not_started"] == [
        f"{run_id}/seed-{it}" for it in (2, 3)
    ]

    assert project.json("stop", f"{run_id}/seed-2")["cause"] == "It was stopped before its turn."
    (runner,) = runners_of(project)
    runner.kill()
    wait_until(lambda: states_of(project, run_id) == ["running", "stopped", "stopped"], "it shows")
    assert "machine restarts" in project.json("status", f"{run_id}/seed-3")["cause"]

    project.fleet("sweep", "--run-id", run_id, "--resume", "--detach")
    assert states_of(project, run_id) == ["running", "queued", "queued"]
    stopped = project.json("stop", run_id)
    assert [it["state"] for it in stopped] == ["stopped"] * 3
    assert [bool(it["models"]) for it in stopped] == [True, False, False]

    steps = first.step + 300
    more = ["--resume", "--at-once", "2", "--set", f"max_steps={steps}"]
    ended = project.json("sweep", "--run-id", run_id, *more)
    assert [it["state"] for it in ended] == ["finished"] * 3 and most_at_once(ended) == 2
    assert first.record["resumed"] and first.events("training_resumed")
    (row,) = project.json("compare", run_id)["rows"]
    assert len(row["runs"]) == 3 and row["reward_std"] > 0 and row["settings"] == {}


@pytest.mark.long
@pytest.mark.parametrize("runtime", ["docker", "process"])
def test_failed_run_stops_no_other_and_tensorboard_shows_any(project, run_id, runtime):
    project.sample()
    varied = ["--set", "env_args=[--fault,exit,--fault-step,'0'],[--agents,'2']"]
    words = sweep_words(project, run_id, *varied, "--runtime", runtime, "--crash-limit", "1")
    project.sample(steps=2100)
    failed, finished = project.json(*words, expect=1)
    assert (failed["state"], finished["state"]) == ("failed", "finished")
    assert [it["runs"] for it in project.json("compare", run_id)["rows"]] == [
        [finished["run_id"]],
        [failed["run_id"]],
    ]

    serving = project.start("tensorboard", "--json", finished["run_id"], stdout=subprocess.PIPE)
    url = json.loads(b"".join(iter(serving.stdout.readline, b"}\n")) + b"}")["url"]

    def shown():
        try:
            return requests.get(f"{url}data/runs", timeout=5).json()
        except requests.RequestException:
            return []

    assert wait_until(shown, "TensorBoard lists it") == [f"{finished['run_id']}/BallBalance"]
    serving.send_signal(signal.SIGTERM)
    assert serving.wait(60) == 0


@pytest.mark.long
def test_ctrl_c_saves_the_going_run_and_empties_the_queue(project, run_id):
    project.sample(steps=ENDLESS)
    sweeping = project.start(*sweep_words(project, run_id, "--seeds", "1,2", "--at-once", "1"))
    project.run(f"{run_id}/seed-1").wait_for_steps()
    sweeping.send_signal(signal.SIGTERM)
    assert sweeping.wait(120) == 4
    first, second = project.json("status", run_id)
    assert first["models"] and second["cause"] == "It was stopped before its turn."


@pytest.mark.long
def test_api_sweeps_and_compares(project, run_id, monkeypatch):
    project.sample()
    use_in_this_process(project, monkeypatch)
    spec = api.RunSpec(
        "trainer.yaml",
        env="build",
        run_id=run_id,
        no_graphics=True,
        set={"learning_rate": [1e-4, 3e-4], "max_steps": 300},
    )
    with api.sweep(spec, at_once=2) as group:
        with pytest.raises(api.StillRunning):
            group.wait(timeout=0)
        assert [it.state for it in group.wait()] == ["finished"] * 2
        assert group.compare() == api.compare(run_id) == api.compare(group.folder)
        assert sorted(it.settings["learning_rate"] for it in group.compare().rows) == [1e-4, 3e-4]
        assert group.report().is_file()
    assert len(api.open_group(run_id).runs) == 2
