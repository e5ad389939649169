import json
import re
import subprocess

import pytest

from tests.support.containers import assert_nothing_left, in_trainer
from tests.support.installing import built_wheel, installed_command
from tests.support.project import REPOSITORY


def run_demo(project, command):
    done = subprocess.run(
        [command, "demo", "--json"],
        cwd=project.path,
        env=project.variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def test_demo_from_a_wheel_learns_and_writes_a_valid_model(engine, project, tmp_path):
    command = installed_command(built_wheel(tmp_path / "dist"), tmp_path / "venv")
    status, shown = run_demo(project, command)

    rewards = [float(number) for number in re.findall(r"Mean Reward: (-?\d+\.\d+)", shown)]
    assert rewards[0] < 2 and rewards[-1] > 8
    assert (status["state"], status["runtime"]) == ("finished", "docker")
    assert len(status["cores"]) == 1
    run = project.run("demo")
    check = (
        "import onnx; model = onnx.load('results/demo/BallBalance.onnx');"
        "onnx.checker.check_model(model, full_check=True);"
        "print([output.name for output in model.graph.output])"
    )
    assert "'continuous_actions'" in in_trainer(engine, project, run, check)
    assert_nothing_left(engine, run)


@pytest.mark.long
def test_demo_from_a_git_url(engine, project, tmp_path):
    command = installed_command(f"git+{REPOSITORY.as_uri()}", tmp_path / "venv")
    status, _ = run_demo(project, command)
    assert status["behaviors"][0]["reward"] > 8
