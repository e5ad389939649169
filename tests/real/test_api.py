"""`fleet.api` with real runs."""

import asyncio
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fleet import api
from tests.support.containers import run_in
from tests.support.contract import use_in_this_process
from tests.support.project import ENDLESS, REPOSITORY, wait_until


@pytest.fixture(autouse=True)
def here(project, monkeypatch):
    use_in_this_process(project, monkeypatch)


def spec(run_id, env="build", **more):
    return api.RunSpec("trainer.yaml", env=env, run_id=run_id, no_graphics=True, **more)


def test_two_builds_started_at_once_get_their_own_images_in_silence(engine, project, capfd):
    for name in ("red", "blue"):
        executable = project.sample(folder=name)
        (executable.parent / "BallBalance_Data/colour.txt").write_text(name)
    handlers = [signal.getsignal(it) for it in (signal.SIGINT, signal.SIGTERM)]

    def train(name):
        return api.start(spec(name, env=name, runtime="docker")).wait()

    with ThreadPoolExecutor() as threads:
        statuses = list(threads.map(train, ["red", "blue"]))
    assert capfd.readouterr() == ("", "")
    assert handlers == [signal.getsignal(it) for it in (signal.SIGINT, signal.SIGTERM)]
    for status in statuses:
        assert status.state == "finished" and status.behaviors[0].step >= 600
        assert status.as_json() == project.json("status", status.run_id)
        image = project.run(status.run_id).record["images"]["player"]["name"]
        show = ["cat", "/opt/fleet/build/BallBalance_Data/colour.txt"]
        assert run_in(engine, image, show, project.path) == status.run_id
    assert sorted(run.run_id for run in api.list_runs()) == ["blue", "red"]


def test_one_thread_waits_while_a_notebooks_cell_stops(engine, project):
    project.sample(steps=ENDLESS)
    told = []

    async def cell():
        run = api.start(spec("ball", runtime="docker"), progress=told.append)
        with pytest.raises(api.StillRunning):
            run.wait(timeout=0)
        with ThreadPoolExecutor() as threads:
            waiting = threads.submit(run.wait)
            wait_until(run.history, "it has a history")
            return run.stop(), waiting.result()

    stopped, awaited = asyncio.run(cell())
    assert stopped.state == awaited.state == "stopped" and stopped.models
    assert api.Progress("step", "Starting the trainer and 1 environment") in told


@pytest.mark.long
def test_seeds_and_specs_start_together(engine, project):
    project.sample()
    runs = api.start_many(
        [spec("a", seeds=[1, 2]), spec("b", env_args=["--fault", "nan", "--fault-step", 5])]
    )
    assert {run.run_id: run.wait().state for run in runs} == {
        "a/seed-1": "finished",
        "a/seed-2": "finished",
        "b": "failed",
    }


@pytest.mark.long
def test_example_prints_the_better_learning_rate(engine, project):
    project.sample()
    example = REPOSITORY / "examples/api/compare_learning_rates.py"
    printed = subprocess.check_output([sys.executable, example, "trainer.yaml", "build"], text=True)
    assert printed.splitlines()[-1].startswith("Best: ") and ".onnx" in printed
