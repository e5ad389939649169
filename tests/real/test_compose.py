import secrets

import pytest
import yaml

from tests.support.compose import compose_up

JOB = ("trainer.yaml", "--env", "build", "--no-graphics", "--num-envs", "2", "--run-id", "a $b")


def test_rendered_compose_file_trains(engine, project):
    project.sample(steps=2000)
    project.fleet("build", *JOB)
    crash = ["--fault", "segfault", "--fault-seed", "1", "--fault-step", "20", "-name", "$HOME"]
    project.fleet("render", "--out", "out", *JOB, "--seed", "1", "--env-args", *crash)
    run = compose_up(project, "a $b")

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
        assert (compose_up(project, "a $b").path / "BallBalance.onnx").is_file()
    finally:
        for name in {service["image"] for service in compose["services"].values()}:
            if engine.images.list(name):
                engine.images.remove(name)
