"""Today's code takes over a run that a release started, as after an upgrade in mid-run."""

import json
import signal
import subprocess

from tests.support.checkpoints import Checkpoint
from tests.support.project import RunFiles, wait_until


def watch_stop_and_collect(project, run_id):
    def step():
        status = project.json("status", run_id)
        assert status["state"] == "running", status
        return max((it["step"] for it in status["behaviors"]), default=0)

    first = wait_until(step, "the run takes steps")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    watcher = project.start("attach", run_id, "--json", **pipes)
    assert any("Step: " in line for line in watcher.stderr)
    watcher.send_signal(signal.SIGINT)
    assert json.loads(watcher.communicate(timeout=120)[0])["state"] == "running"
    assert "Step: 2000" in project.fleet("logs", run_id).stdout
    assert "Connected with seed" in project.fleet("logs", run_id, "--env", "0").stdout
    reached = wait_until(lambda: (now := step()) > first and now, "watching has left it going")

    stopped = project.json("stop", run_id)
    run = project.run(run_id)
    assert (stopped["state"], stopped["models"]) == (
        "stopped",
        [str(run.path / "BallBalance.onnx")],
    )
    assert not run.events("trainer_lost") and not run.events("player_lost")

    assert project.json("collect", run_id, "--to", "copies")["state"] == "stopped"
    copy = RunFiles(project.path / "copies" / run_id)
    assert Checkpoint(copy.path / "BallBalance/checkpoint.pt").step >= reached
    for name in ("BallBalance.onnx", "fleet/trainer.log"):
        assert (copy.path / name).read_bytes() == (run.path / name).read_bytes()
    return run
