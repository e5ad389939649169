import secrets
import subprocess

import pytest
import yaml

from tests.support.conda_tools import conda_prefix
from tests.support.project import RunFiles

JOB = ("trainer.yaml", "--env", "build", "--no-graphics", "--num-envs", "2", "--run-id", "a $b")


def compose_up(project):
    prefix = conda_prefix("compose", ["docker-compose >=2"])
    compose = [next(prefix.rglob("docker-compose")), "--project-name", f"t{secrets.token_hex(4)}"]
    out = project.path / "out"
    try:
        done = subprocess.run([*compose, "up"], cwd=out, capture_output=True, text=True)
    finally:
        subprocess.run([*compose, "down", "--volumes"], cwd=out, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return RunFiles(out / "results/a $b")


def test_rendered_compose_file_trains(engine, project):
    project.sample(steps=2000)
    project.fleet("build", *JOB)
    crash = ["--fault", "segfault", "--fault-seed", "1", "--fault-step", "20", "-name", "$HOME"]
    project.fleet("render", "--out", "out", *JOB, "--seed", "1", "--env-args", *crash)
    run = compose_up(project)

    assert run.record["state"] == "finished"
    assert (run.path / "BallBalance.onnx").is_file()
    assert (run.attempt(0, 0) / "core.zst").is_file()
    assert '"$HOME"' in run.player_log(1, 0)
    assert project.json("status", "a $b", "--results-dir", "out/results")["state"] == "finished"


@pytest.mark.long
@pytest.mark.timeout(2400)
def test_compose_builds_the_rendered_dockerfiles(engine, project):
    project.sample()
    project.fleet("render", "--out", "out", *JOB)
    path = project.path / "out/compose.yaml"
    compose = yaml.safe_load(path.read_text())
    # Under new names, so that Compose cannot use the images that Fleet built.
    mark = secrets.token_hex(4)
    for service in compose["services"].values():
        service["image"] += f"-{mark}"
    path.write_text(yaml.safe_dump(compose))
    try:
        assert (compose_up(project).path / "BallBalance.onnx").is_file()
    finally:
        for name in {service["image"] for service in compose["services"].values()}:
            if engine.images.list(name):
                engine.images.remove(name)
