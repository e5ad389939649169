"""lab1 is restarted, cut off and filled up. It is a container, so this machine is not."""

import subprocess
import time

import pytest

from tests.support.project import ENDLESS, wait_until

pytestmark = pytest.mark.long


def events(laptop, run_id, kind):
    laptop.fleet("collect", run_id)
    return laptop.run(run_id).events(kind)


def wait_for_steps(laptop, run_id):
    def step():
        return max((it["step"] for it in laptop.json("status", run_id)["behaviors"]), default=0)

    before = wait_until(step, "the run takes steps")
    wait_until(lambda: step() > before, "the run takes more steps")


def test_run_goes_on_after_an_engine_restart_and_a_power_cut_and_a_finished_one_does_not(
    laptop, lab, run_id
):
    laptop.sample()
    laptop.train(f"{run_id}-done", "--host", "lab1", "--detach")
    wait_until(lambda: not lab.running("lab1"), "the short run is over")
    laptop.sample(steps=ENDLESS)
    laptop.train(run_id, "--host", "lab1", "--num-envs", "2", "--checkpoint-every", "5", "--detach")
    wait_for_steps(laptop, run_id)

    def only_ours_runs():
        names = lab.running("lab1")
        return len(names) == 3 and not any("-done-" in name for name in names)

    watching = laptop.start("attach", run_id, stderr=subprocess.PIPE, text=True)
    assert any("Watching" in line for line in watching.stderr)
    lab.restart_engine("lab1")
    assert only_ours_runs()
    (resumed,) = wait_until(lambda: events(laptop, run_id, "training_resumed"), "it resumes")
    run = laptop.run(run_id)
    assert (run.path / f"BallBalance/BallBalance-{resumed['step']}.onnx").is_file()
    wait_for_steps(laptop, run_id)
    assert watching.poll() is None and not run.events("trainer_lost")

    lab.reboot("lab1")
    assert only_ours_runs()
    wait_until(lambda: len(events(laptop, run_id, "training_resumed")) == 2, "it resumes again")
    assert run.events("training_resumed")[1]["step"] >= resumed["step"]
    wait_for_steps(laptop, run_id)
    laptop.fleet("stop", run_id)
    watching.communicate(timeout=120)
    assert watching.returncode == 4
    assert laptop.json("collect", f"{run_id}-done")["state"] == "finished"
    assert len(laptop.run(f"{run_id}-done").events("run_running")) == 1
    assert lab.shell("lab1", "docker ps -aq") == ""


def test_env_host_that_is_cut_off_or_rebooted_is_taken_back(laptop, lab, run_id):
    laptop.sample(steps=ENDLESS)
    laptop.train(run_id, "--host", "lab2", "--host", "lab1", "--num-envs", "2", "--detach")
    wait_for_steps(laptop, run_id)

    def far_env_is(state, attempt):
        envs = laptop.json("status", run_id)["envs"]
        return (envs[1]["state"], envs[1]["attempt"]) == (state, attempt)

    route = f"blackhole {lab.resolved('lab2', 'hostname')}"
    lab.shell("lab1", f"ip route add {route}")
    try:
        wait_until(lambda: far_env_is("lost", 0), "the loss shows")
        wait_for_steps(laptop, run_id)
        time.sleep(70)  # Longer than a warden waits for a supervisor on its own host.
    finally:
        lab.shell("lab1", f"ip route del {route}")
    wait_until(lambda: far_env_is("running", 1), "the host is back")
    lab.reboot("lab1")
    wait_until(lambda: far_env_is("running", 2), "the host is back again")
    laptop.fleet("stop", run_id)
    run = laptop.run(run_id)
    assert run.player_log(0, 0).count("Reset at step") == 1
    assert len(run.events("warden_returned", env=1)) == 2
    assert lab.shell("lab1", "docker ps -aq") == ""


def test_filling_disk_costs_the_core_and_not_the_checkpoint(laptop, lab, run_id):
    runs = f"/home/dev/.mlagents-fleet/runs/{run_id}"
    lab.shell("lab1", f"su dev -c 'mkdir -p {runs}'; mount -t tmpfs -o size=1200m,uid=dev x {runs}")
    try:
        laptop.sample(steps=ENDLESS)
        crash, name = "--fault segfault --fault-seed 1 --fault-step 9", f"{run_id}/full"
        laptop.train(name, "--host", "lab1", "--seed", "1", "--detach", player=crash)
        wait_until(lambda: laptop.json("status", name)["crashes"], "there is a core")
        opened = laptop.fleet("debug", name, "--", "-batch", "-ex", "echo it's $(text)", "-ex=bt")
        assert "it's $(text)" in opened.stdout and "<signal handler called>" in opened.stdout

        lab.shell("lab1", f"fallocate -l 400m {runs}/other")
        wait_until(lambda: not laptop.json("status", name)["cores"], "the core is dropped")
        assert laptop.json("stop", name)["models"]
        run = laptop.run(name)
        assert "disk" in run.exit(0, 0)["core_note"] and run.events("core_dropped")
        assert "Faults.segfault" in (run.path / "fleet/report.html").read_text()
    finally:
        lab.shell("lab1", f"umount -l {runs}")
