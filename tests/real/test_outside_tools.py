"""The examples for Optuna and MLflow, with the real ones; and variables as secrets."""

import json
import secrets
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
import requests

from tests.support.project import ENDLESS, REPOSITORY, wait_until

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("engine")]


def installed(package, folder):
    """Returns the variables under which it can be imported."""
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*install, f"--target={folder}", package], check=True)
    return {"PYTHONPATH": f"{folder}:{REPOSITORY}"}


@pytest.fixture
def mlflow(tmp_path):
    variables = installed("mlflow", tmp_path / "packages") | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"]
    store = f"--backend-store-uri=sqlite:///{tmp_path}/mlflow.db"
    more = {"PATH": f"{tmp_path}/packages/bin", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = psutil.Popen([*command, store], cwd=tmp_path, env=variables | more)

    def is_up():
        assert server.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok

    try:
        wait_until(is_up, "MLflow answers")
        yield f"http://127.0.0.1:{port}"
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def test_mlflow_gets_the_rewards(project, run_id, mlflow):
    project.sample(steps=4100)
    words = ["--pip", REPOSITORY / "examples/mlflow", "--trainer-env", "MLFLOW_TRACKING_URI"]
    findings = project.json("check", "trainer.yaml", "--env", "build", "--pip", "wandb")["findings"]
    assert "tracking-without-network" in [it["id"] for it in findings]
    built = project.fleet("build", *project.train_words(run_id, *words[:2])[1:])
    assert "has mlflow-skinny, but no network" in built.stderr

    project.train(run_id, *words, "--trainer-network", "host", MLFLOW_TRACKING_URI=mlflow)
    search = f"{mlflow}/api/2.0/mlflow/runs/search"
    (tracked,) = requests.post(search, json={"experiment_ids": ["0"]}, timeout=60).json()["runs"]
    steps = {it["key"]: it["step"] for it in tracked["data"]["metrics"]}
    assert tracked["info"]["run_name"] == run_id
    assert steps["BallBalance/Environment/Cumulative Reward"] == 4000
    assert not [it for it in project.run(run_id).contents().values() if mlflow.encode() in it]


@pytest.mark.parametrize("runtime", ["docker", "process"])
def test_variables_arrive_and_show_nowhere(project, run_id, engine, runtime):
    project.sample(steps=ENDLESS)
    of_player, of_trainer = secrets.token_hex(12), secrets.token_hex(12)
    words = ["--player-env", "GAME", "--trainer-env", f"KEY={of_trainer}", "--runtime", runtime]
    player = "--log-variable GAME --fault segfault --fault-seed 1 --fault-step 50"
    done = project.train(run_id, *words, "--seed", "1", "--detach", player=player, GAME=of_player)
    run = project.run(run_id)
    run.wait_for("evidence_kept")
    run.wait_for_steps()

    processes = [
        it.info for it in psutil.process_iter(["cmdline", "environ"]) if it.info["environ"]
    ]
    having = [it for it in processes if it["environ"].get("KEY") == of_trainer]
    assert having and all("fleet.agent.trainer" in it["cmdline"] for it in having)
    assert not [it for it in having if "GAME" in it["environ"]]
    ours = engine.containers.list(filters={"name": run_id})
    shown = json.dumps(
        [[it["cmdline"] for it in processes], [it.attrs for it in ours], done.stderr]
    )
    project.fleet("stop", run_id)

    assert str(len(of_player)) in run.player_log(0, 0)
    for secret in (of_player, of_trainer):
        assert secret not in shown
        for folder in (run.path, project.state / "runs"):
            files = (it for it in folder.rglob("*") if it.is_file())
            assert not [it for it in files if secret.encode() in it.read_bytes()]
    refusal = project.fleet("train", "--run-id", run_id, "--resume", GAME="x", expect=2)
    assert "--trainer-env names KEY" in refusal.stderr


def test_optuna_prunes_a_trial_that_learns_nothing(project, run_id, tmp_path):
    project.sample(steps=16_000)
    # With this seed, Optuna tries a learning rate that works and then one that is far too low.
    words = ["--trials=2", "--unpruned=1", "--seed=52", "--look-every=2000", f"--run-id={run_id}"]
    printed = subprocess.check_output(
        [sys.executable, REPOSITORY / "examples/optuna/search.py", "trainer.yaml", "build", *words],
        cwd=project.path,
        env=project.variables | installed("optuna", tmp_path / "packages"),
        text=True,
    )
    assert f"{run_id}/trial-1: pruned" in printed and f"Best: {run_id}/trial-0" in printed
    finished, pruned = project.json("status", run_id)
    assert (finished["state"], pruned["state"]) == ("finished", "stopped") and pruned["models"]
