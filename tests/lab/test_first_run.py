"""The one training on a host that the quick suite has."""

import hashlib
import os
import re


def test_run_on_a_host_finishes_and_its_model_comes_home(laptop, lab, run_id):
    laptop.sample()
    # This machine has the images already. Building them again on the host would take minutes.
    push = ("push", "--images", "--host", "lab1", "--env", "build", "--no-graphics")
    laptop.fleet(*push, DOCKER_HOST=os.environ.get("DOCKER_HOST", ""))
    status = laptop.json(*laptop.train_words(run_id, "--host", "lab1"))

    run = laptop.run(run_id)
    model = run.path / "BallBalance.onnx"
    assert (status["state"], status["runtime"]) == ("finished", "docker")
    assert status["models"] == [str(model)] and run.step >= 600
    there = f"/home/dev/.mlagents-fleet/runs/{run_id}"
    digest = hashlib.sha256(model.read_bytes()).hexdigest()
    assert lab.shell("lab1", f"sha256sum {there}/BallBalance.onnx").startswith(digest)
    assert not lab.running("lab1")

    shown = laptop.fleet("check", "--deep", "--host=lab1", "--env=build", "--no-graphics").stdout
    for line in (
        "Host +lab1: Debian",
        "The trainer +works",
        "Crash dumps +works",
        "CUDA +not tried",
    ):
        assert re.search(line, shown), shown

    laptop.fleet("rm", run_id)
    lab.shell("lab1", f"test ! -e {there}")
    assert model.is_file()
