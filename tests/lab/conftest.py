import os
import subprocess
from pathlib import Path

import pytest
from lab import Lab

from fleet.places.ssh.connections import Connections
from fleet.settings.hosts import Host
from tests.support.containers import Silent


class Hosts(Lab):
    """lab1 has the classic image store. For long tests, lab2 has containerd's; lab3 is bare."""

    def shell(self, name, script):
        """As root."""
        status, output = self.container(name).exec_run(["sh", "-ec", script])
        assert status == 0, output.decode()
        return output.decode()

    def resolved(self, name, setting):
        listing = subprocess.check_output(["ssh", "-F", self.ssh_config, "-G", name], text=True)
        return dict(line.split(" ", 1) for line in listing.splitlines())[setting]

    def reboot(self, name):
        """As after a power cut: nothing in it is warned."""
        self.container(name).kill()
        self.container(name).start()
        self._await(name, "docker version")

    def restart_engine(self, name):
        self.shell(name, "kill $(cat /run/docker.pid); while pgrep dockerd; do sleep 1; done")
        self.shell(name, "service docker start; until docker version; do sleep 1; done")

    def running(self, name):
        return self.shell(name, "docker ps --format '{{.Names}}'").split()


@pytest.fixture(scope="session")
def lab(engine, request, tmp_path_factory):
    if kept := os.environ.get("FLEET_TEST_LAB"):
        yield Hosts(Path(kept), engine)
        return
    ours = [item for item in request.session.items if "lab" in item.fixturenames]
    long = any(item.get_closest_marker("long") for item in ours)
    hosts = Hosts(tmp_path_factory.mktemp("lab") / "lab", engine)
    try:
        hosts.up(["docker", "containerd", "bare"] if long else ["docker"])
        yield hosts
    finally:
        hosts.down()


@pytest.fixture
def laptop(project, lab):
    """A project on a machine with no Docker."""
    (project.path / "fleet.yaml").write_text(f"ssh_config: {lab.ssh_config}\n")
    project.variables["DOCKER_HOST"] = f"unix://{project.state}/absent.sock"
    return project


@pytest.fixture(params=["openssh", "fabric"])
def client(request):
    return request.param


@pytest.fixture
def connect(lab, run_id, client):
    """Opens a new connection to a folder of lab1 that this test has to itself."""
    pools = []

    def opened():
        pools.append(Connections(Silent()))
        folder = f"/home/dev/{run_id}"
        return pools[-1].to(Host("lab1", str(lab.ssh_config), dir=folder, client=client))

    yield opened
    for pool in pools:
        pool.close()
    lab.shell("lab1", f"rm -rf /home/dev/{run_id}")
