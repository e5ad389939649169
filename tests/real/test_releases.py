import json
from dataclasses import asdict

import pytest

from fleet.releases.locks import trainers
from fleet.releases.options import options_of
from fleet.releases.schemas import schema_of
from tests.support.containers import assert_nothing_left, run_in
from tests.support.project import ENDLESS, REPOSITORY, wait_until

LONG = pytest.mark.long
RELEASES = ["0.16.1", "1.1.0", *(pytest.param(it, marks=LONG) for it in ["0.28.0", "0.30.0"])]


def model(run, release):
    old = release == "0.16.1"
    return run.path / (f"models/{run.path.name}/BallBalance.nn" if old else "BallBalance.onnx")


@pytest.mark.parametrize("release", RELEASES)
def test_trains_through_a_crash_then_stops_resumes_and_seeds_another_run(engine, project, release):
    project.sample(release, steps=ENDLESS)
    crash = "--staggered --fault segfault --fault-seed 6 --fault-step 50"
    project.train("one", "--num-envs", "2", "--seed", "5", "--detach", player=crash)
    run = project.run("one")
    wait_until(lambda: len(run.events("player_running")) == 3, "the crashed player is replaced")
    run.wait_for_steps()
    assert project.json("stop", "one")["state"] == "stopped"

    assert model(run, release).stat().st_size > 10_000
    assert run.record["plan"]["python_package"] == release
    assert f"ml-agents: {release}," in run.log
    assert [run.exit(1, 0)["reason"], run.exit(1, 1)["reason"]] == ["crashed", "closed"]
    assert "time scale = 20" in run.player_log(1, 1)
    assert "seed 6\n" not in run.player_log(1, 1)
    assert run.player_log(0, 0).count("Reset at step") == 1
    assert_nothing_left(engine, run)

    stopped_at = run.step
    evidence = {path: data for path, data in run.contents().items() if "envs" in path.parts}
    first_log = run.log
    project.sample(release, steps=stopped_at + 300)
    project.train("one", "--resume", "--num-envs", "2")
    assert f"Resuming training from step {stopped_at}" in run.log
    assert run.step >= stopped_at + 300
    assert run.log.startswith(first_log)
    assert {path: path.read_bytes() for path in evidence} == evidence
    assert [run.exit(0, 1)["reason"], run.exit(1, 2)["reason"]] == ["closed", "closed"]
    assert [launch["state"] for launch in run.record["earlier"]] == ["stopped"]

    before = run.contents()
    project.sample(release, steps=300)
    project.train("two", "--initialize-from", "one")
    assert "Starting training from step 0 and saving to" in project.run("two").log
    assert model(project.run("two"), release).is_file()
    assert run.contents() == before


@pytest.mark.parametrize("release", RELEASES)
def test_image_has_the_release_labels_and_the_options_that_fleet_lists(engine, project, release):
    project.sample(release)
    built = project.json("build", "trainer.yaml", "--env", "build", "--no-graphics")
    for image in built["images"].values():
        labels = engine.images.get(image["name"]).labels
        assert labels["org.mlagents-fleet.python-package"] == release
        api = "1.0.0" if release == "0.16.1" else "1.5.0"
        assert labels["org.mlagents-fleet.communicator-api"] == api

    def dumped(what):
        script = (REPOSITORY / f"scripts/dump_{what}.py").read_text()
        dump = ["sh", "-c", 'python -c "$0" 2>/dev/null', script]
        return json.loads(run_in(engine, built["images"]["trainer"]["name"], dump, project.path))

    assert dumped("options") == [asdict(option) for option in options_of(release).values()]
    if schema := schema_of(release):
        assert dumped("settings") | {"mlagents": release} == asdict(schema)


@LONG
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("variant", "runtime", "torch"),
    [("cuda", "docker", "2.8.0+cu128"), ("cuda124", "process", "2.6.0+cu124")],
)
def test_cuda_lock_trains_with_or_without_a_gpu(engine, project, variant, runtime, torch):
    project.sample()
    shown = project.train("cuda", "--variant", variant, "--runtime", runtime).stderr
    run = project.run("cuda")
    assert f"PyTorch: {torch}" in run.log
    assert ("will train on the CPU" in shown) != bool(run.record["host"]["cards"])
    assert (run.path / "BallBalance.onnx").is_file()


START_MANY = """
import fleet.agent.warden, socket, subprocess
from fleet.agent.warden.relay import Relay
codes = []
for _ in range(200):
    relay = Relay(socket.socket(), 0)
    codes.append(subprocess.run(["true"], start_new_session=True).returncode)
    relay.close()
print(set(codes))
"""


@LONG
def test_no_player_is_aborted_between_fork_and_exec(engine, project):
    """This release has a Python that forks, and a gRPC with fork handlers."""
    images = project.json("build", "--release", "0.30.0", "--graphics", "none")["images"]
    output = run_in(engine, images["player"]["name"], ["python", "-c", START_MANY], project.path)
    assert output.splitlines()[-1] == "{0}"


@LONG
def test_curriculum_and_sampler_files_of_0_16_reach_the_player(engine, project):
    project.sample("0.16.1")
    (project.path / "lessons.yaml").write_text(
        "BallBalance: {measure: progress, thresholds: [0.3], min_lesson_length: 1,"
        " signal_smoothing: false, parameters: {gravity: [4.0, 7.0]}}"
    )
    (project.path / "mass.yaml").write_text(
        "resampling-interval: 1000\nmass: {sampler-type: uniform, min_value: 3, max_value: 3}"
    )
    project.train("old", "--curriculum", "lessons.yaml", "--sampler", "mass.yaml")
    log = project.run("old").player_log(0, 0)
    assert all(line in log for line in ["gravity = 4", "gravity = 7", "mass = 3"])


@LONG
@pytest.mark.timeout(3600)
def test_every_cpu_lock_verifies(project):
    results = project.json("releases", "--verify", "--runtime", "process")
    assert [it["python_package"] for it in results if it["passed"]] == trainers()
