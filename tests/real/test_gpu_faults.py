"""What goes wrong around GPUs, shown with a real torch on a machine that has none."""

import json
import subprocess
import sys

import pytest

from tests.support.containers import in_trainer

# Plans the CPU's torch with a card, as when a container is not given the one that it was promised.
WITH_A_LOST_GPU = """
import sys
from fleet.cli.main import main
from fleet.plan import plan
choose = plan.choose_lock
plan.choose_lock = lambda *given: (choose(*given)[0], [0])
sys.exit(main())
"""
SAVE_AS_FROM_A_GPU = """
import glob, torch
torch.serialization.location_tag = lambda storage: "cuda:0"
(path,) = glob.glob("results/*/BallBalance/checkpoint.pt")
torch.save(torch.load(path), path)
try:
    torch.load(path)
except RuntimeError as error:
    print(error)
"""


def with_a_lost_gpu(project, *words):
    command = [sys.executable, "-c", WITH_A_LOST_GPU, words[0], "--json", *map(str, words[1:])]
    done = subprocess.run(command, cwd=project.path, env=project.variables, capture_output=True)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.parametrize("own", [False, pytest.param(True, marks=pytest.mark.long)])
def test_run_whose_torch_sees_no_gpu_fails_before_its_first_step(project, run_id, own):
    project.sample()
    process = ("--runtime", "process")
    words = (
        project.run_words(run_id, "tests/trainers", "true", *process)
        if own
        else project.train_words(run_id, *process)
    )
    code, status = with_a_lost_gpu(project, *words)
    assert (code, status["state"], status["models"]) == (1, "failed", [])
    assert "sees none: Torch not compiled with CUDA" in project.run(run_id).record["cause"]


@pytest.mark.long
def test_deep_check_names_a_gpu_that_torch_cannot_use(project):
    code, found = with_a_lost_gpu(project, "check", "--deep", "--runtime=process", "--no-graphics")
    (problem,) = [it for it in found["findings"] if it["severity"] == "error"]
    assert (code, problem["id"]) == (3, "host-cuda") and "sees none" in problem["cause"]


@pytest.mark.long
def test_checkpoint_of_a_gpu_resumes_on_the_cpu(engine, project, run_id):
    project.sample()
    project.train(run_id)
    run = project.run(run_id)
    assert "on a CUDA device" in in_trainer(engine, project, run, SAVE_AS_FROM_A_GPU)
    project.train(run_id, "--resume", "--set=max_steps=1500")
    assert run.wait_for("training_resumed")["step"] >= 600 and run.step >= 1500
