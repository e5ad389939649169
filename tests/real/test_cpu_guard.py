"""A native player with gRPC 1.10's flaw, where one CPU is online and a higher one is in use."""

import shutil
import sys

import pytest
import yaml

from tests.support.compose import compose_up
from tests.support.containers import compilers_image, run_in
from tests.support.project import REPOSITORY

COMPILE = """
mv build/BallBalance.x86_64 build/BallBalance.py
gcc -o build/BallBalance.x86_64 per_cpu.c
gcc -shared -fPIC -o one_cpu_online.so one_cpu_online.c
"""
JOB = ["trainer.yaml", "--env", "build", "--no-graphics", "--max-lifetime-restarts", "0"]


@pytest.fixture(autouse=True)
def flawed_player(engine, project):
    project.sample(steps=300)
    for source in ("per_cpu.c", "one_cpu_online.c"):
        shutil.copy(REPOSITORY / "tests/players" / source, project.path)
    run_in(engine, compilers_image(engine), ["sh", "-ec", COMPILE], project.path)


def assert_only_the_guarded_one_trained(bare, guarded):
    assert (bare.record["state"], bare.exit(0, 0)["signal"]) == ("failed", "SIGSEGV")
    assert (guarded.record["state"], guarded.exit(0, 0)["reason"]) == ("finished", "closed")
    assert "CPU guard" in (guarded.attempt(0, 0) / "output.log").read_text()


def test_guard_in_containers(project):
    def train(run_id, *words):
        project.fleet("render", "--out", "out", *JOB, "--run-id", run_id, *words)
        path = project.path / "out/compose.yaml"
        compose = yaml.safe_load(path.read_text())
        # As lxcfs does it.
        compose["services"]["env-0"]["volumes"].append("./online:/sys/devices/system/cpu/online:ro")
        path.write_text(yaml.safe_dump(compose))
        (project.path / "out/online").write_text("0\n")
        return compose_up(project, run_id)

    project.fleet("build", *JOB)
    assert_only_the_guarded_one_trained(train("bare", "--cpu-guard", "off"), train("guarded"))


@pytest.mark.long
def test_guard_in_the_process_runtime_and_in_check_and_diff(project):
    job = [*JOB, "--runtime", "process"]
    project.fleet("build", *job)
    project.fleet("capture", "--out", "plain.json", "--python", sys.executable)
    assert "gRPC" not in project.fleet("check", *job).stdout
    project.variables["LD_PRELOAD"] = str(project.path / "one_cpu_online.so")

    assert "grpc-cpu-index-crash" in [it["id"] for it in project.json("check", *job)["findings"]]
    assert "cpu.layout" in [
        it["what"]
        for it in project.json("diff", "plain.json", "here", "--python", sys.executable)["breaking"]
    ]
    project.fleet("train", *job, "--run-id", "bare", "--cpu-guard", "off", expect=1)
    project.fleet("train", *job, "--run-id", "guarded")
    assert_only_the_guarded_one_trained(project.run("bare"), project.run("guarded"))
