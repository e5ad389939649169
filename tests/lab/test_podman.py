"""A host with rootless Podman, and no Docker."""

import os
from pathlib import Path

import pytest

from tests.lab.conftest import Hosts
from tests.support.project import ENDLESS, wait_until

pytestmark = [pytest.mark.long, pytest.mark.timeout(3600)]


@pytest.fixture(scope="module")
def lab(engine, tmp_path_factory):
    if kept := os.environ.get("FLEET_TEST_PODMAN"):
        yield Hosts(Path(kept), engine)
        return
    hosts = Hosts(tmp_path_factory.mktemp("podman") / "lab", engine)
    try:
        hosts.up(["podman"])
        yield hosts
    finally:
        hosts.down()


def test_it_builds_and_trains_through_a_crash_and_the_results_are_the_users(laptop, lab, run_id):
    laptop.sample(steps=3000)
    words = (
        "--runtime",
        "auto",
        "--host=lab1-guest",
        "--num-envs=2",
        "--seed=1",
        "--env-memory=1g",
    )
    crash = "--fault segfault --fault-seed 2 --fault-step 20"
    shown = laptop.train(run_id, *words, player=crash).stderr

    status = laptop.json("status", run_id)
    assert (status["state"], status["runtime"]) == ("finished", "podman")
    assert (len(status["models"]), len(status["cores"])) == (1, 1)
    assert "Isolation is weaker" not in shown
    there = f"/home/guest/.mlagents-fleet/runs/{run_id}"
    assert lab.shell("lab1", f"find {there} ! -user guest") == ""
    assert "abort" in laptop.fleet("debug", run_id, "--", "-batch", "-ex=bt").stdout
    assert lab.shell("lab1", "runuser -l guest -c 'podman ps --all --quiet 2> /dev/null'") == ""


def test_detached_run_needs_no_service_and_saves_when_stopped(laptop, lab, run_id):
    laptop.sample(steps=ENDLESS)
    laptop.train(run_id, "--runtime", "podman", "--host=lab1-guest", "--detach")
    service = "pgrep -f 'podman system servic[e]' || true"
    wait_until(lambda: not lab.shell("lab1", service), "Podman's service has ended", seconds=60)
    wait_until(lambda: laptop.steps_of(run_id), "it takes steps")
    laptop.fleet("stop", run_id)
    assert (laptop.run(run_id).path / "BallBalance.onnx").is_file()
