"""A real kernel with systemd and cgroup v2, as a plain user. Each test builds on the one before."""

import os
import subprocess
from pathlib import Path

import pytest
import zstandard
from lab_vm import LabVm

from tests.support.project import ENDLESS, FLEET, Project, wait_until

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("vm"), pytest.mark.timeout(5400)]
# Under emulation everything takes some twenty times as long.
PATIENT = ("--host=vm", "--timeout-wait=1200", "--trainer-timeout=1h")


class Vm(LabVm):
    def shell(self, script):
        return subprocess.check_output(["ssh", "-F", self.ssh_config, "vm", script], text=True)


@pytest.fixture(scope="module")
def vm(engine, tmp_path_factory):
    if kept := os.environ.get("FLEET_TEST_VM"):
        yield Vm(Path(kept), engine)
        return
    project = Project(tmp_path_factory.mktemp("images"))
    project.sample()
    images = project.json("build", "--env=build", "--no-graphics", "--runtime=docker")["images"]
    made = Vm(tmp_path_factory.mktemp("vm"), engine)
    try:
        made.up([it["name"] for it in images.values()])
        yield made
    finally:
        made.down()


@pytest.fixture
def laptop(project, vm):
    (project.path / "fleet.yaml").write_text(f"ssh_config: {vm.ssh_config}\n")
    return project


def test_provision_installs_docker_and_then_finds_nothing_to_do(laptop, vm):
    def provision():
        command = [*FLEET, "provision", "vm", "--yes"]
        options = {"cwd": laptop.path, "env": laptop.variables, "capture_output": True}
        done = subprocess.run(command, input="lab\n", text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stderr

    assert "Install Docker" in provision().partition("Done:")[2]
    assert vm.shell("docker info --format '{{.CgroupVersion}} {{.CgroupDriver}}'") == "2 systemd\n"
    assert "Nothing to change." in provision()


def test_run_outlasts_a_large_crash_a_memory_kill_a_logout_and_a_reboot(laptop, vm, run_id):
    laptop.sample(steps=ENDLESS)
    words = (*PATIENT, "--env-memory=900m", "--checkpoint-every=20", "--detach")
    laptop.train(run_id, *words, player="--ballast 400")
    run, there = laptop.run(run_id), f".mlagents-fleet/runs/{run_id}/fleet"
    player = "$(docker ps -qf name=env-0)"

    def await_events(kind, count):
        vm.await_command(f"test $(grep -c {kind} {there}/events.jsonl) -ge {count}")

    def signal_player(name):
        pid = "$(grep -lsa mlagents-por[t] /proc/[0-9]*/cmdline | cut -d/ -f3)"
        vm.shell(f"docker exec {player} sh -c 'kill -{name} {pid}'")

    # No login is left open between these looks.
    await_events("checkpoint_saved", 1)
    signal_player("SEGV")
    await_events("evidence_kept", 1)
    await_events("player_running", 2)
    signal_player("USR1")
    await_events("evidence_kept", 2)
    await_events("player_running", 3)
    boot = vm.shell("cat /proc/sys/kernel/random/boot_id").strip()
    vm.shell("echo lab | sudo -S systemd-run --on-active=2 systemctl reboot")
    vm.await_command(f"! grep {boot} /proc/sys/kernel/random/boot_id && docker version")
    await_events("training_resumed", 1)
    resumed = int(
        vm.shell(f"grep training_resumed {there}/events.jsonl | grep -oP 'step\": \\K\\d+'")
    )
    wait_until(lambda: laptop.steps_of(run_id) > resumed > 0, "it trains on", seconds=900)
    laptop.fleet("stop", run_id)

    assert (run.path / "BallBalance.onnx").is_file()
    assert "abort" in (run.attempt(0, 0) / "backtrace.txt").read_text()
    assert "systemd-coredump" in run.record["host"]["core_pattern"]
    with zstandard.open(run.attempt(0, 0) / "core.zst") as core:
        assert sum(map(len, iter(lambda: core.read(1 << 24), b""))) > 400 << 20
    assert run.exit(0, 1)["reason"] == "out_of_memory"
