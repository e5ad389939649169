import json
import os

import pytest

from tests.support.containers import containers_of
from tests.support.project import ENDLESS

# Runs in the player's place, notes what it may do, and then starts the stand-in.
PROBE = """#!/usr/bin/env python
import json, os, socket, sys
def can_write(folder):
    try:
        open(os.path.join(folder, "probe"), "w").close()
    except OSError:
        return False
    return True
lines = open("/proc/self/status").read().splitlines()
status = dict(line.split(":\\t") for line in lines if ":\\t" in line)
folders = [".", "~", "/tmp", "/var/tmp", "/opt/fleet/build", "/fleet/link"]
print(json.dumps({
    "root": os.getuid() == 0,
    "capabilities": int(status["CapBnd"], 16),
    "no_new_privileges": status["NoNewPrivs"],
    "init": open("/proc/1/comm").read().strip(),
    "connected": "eth0" in [name for _, name in socket.if_nameindex()],
    "writable": [f for f in folders if can_write(os.path.expanduser(f))],
    "sees_results": os.path.exists("/fleet/run"),
}), flush=True)
os.execv(sys.executable, ["python", "BallBalance.x86_64", *sys.argv[1:]])
"""


def start_probe(project, *words, **variables):
    build = project.sample(steps=ENDLESS).parent
    (build / "probe.py").write_text(PROBE)
    project.train(
        "probe", "--env", "build/probe.py", "--release", "1.1.0", "--detach", *words, **variables
    )
    run = project.run("probe")
    run.wait_for_steps()
    return run, json.loads((run.attempt(0, 0) / "output.log").read_text())


def test_players_are_confined_and_results_are_the_users(engine, project):
    through_sudo = {"SUDO_UID": "4321", "SUDO_GID": "4321"}
    limits = ["--env-cpus", "0.5", "--env-memory", "512m", "--trainer-cpus", "1"]
    run, seen = start_probe(project, *limits, **through_sudo)
    assert seen == {
        "root": False,
        "capabilities": 0,
        "no_new_privileges": "1",
        "init": "docker-init",
        "connected": False,
        "writable": [".", "~", "/tmp"],
        "sees_results": False,
    }
    host_config = containers_of(engine, run)["env-0"].attrs["HostConfig"]
    assert (host_config["NanoCpus"], host_config["Memory"]) == (500_000_000, 512 << 20)
    assert "CPUs: 1; torch threads: 1;" in run.log

    project.fleet("stop", "probe")
    assert (run.attempt(0, 0) / "files/home/probe").is_file()
    owners = {path.stat().st_uid for path in [run.path.parent, *run.path.parent.rglob("*")]}
    assert owners == {os.getuid() or 4321}


@pytest.mark.long
def test_network_is_there_when_asked_for(engine, project):
    _, seen = start_probe(project, "--env-network")
    assert seen["connected"]
