"""Looks at a run's containers, and runs tools in containers of the tests' own."""

import os
from contextlib import contextmanager

from fleet.images.builder import ImageBuilder
from fleet.images.recipes import player_system
from fleet.images.stages import Stage
from fleet.releases.locks import Lock
from fleet.runtimes.docker_runtime import LAUNCH_LABEL


class Silent:
    def note(self, text):
        pass

    warn = detail = finding = note

    def about(self, name):
        return self

    @contextmanager
    def step(self, title):
        yield


def containers_of(engine, run, stopped_too=True):
    """By the part of the name that follows the run's: trainer, env-0, ..."""
    launch = run.record["launch"]
    found = engine.containers.list(
        all=stopped_too, filters={"label": f"{LAUNCH_LABEL}={launch}"}, ignore_removed=True
    )
    return {container.name.partition(f"{launch}-")[2]: container for container in found}


def assert_nothing_left(engine, run):
    assert containers_of(engine, run) == {}
    assert engine.volumes.list(filters={"label": f"{LAUNCH_LABEL}={run.record['launch']}"}) == []


def run_in(engine, image, command, folder, user=None, **options):
    """Runs a command with the folder as /work, and returns its output."""
    container = engine.containers.run(
        image,
        command,
        volumes={str(folder): {"bind": "/work", "mode": "rw"}},
        working_dir="/work",
        user=user or f"{os.getuid()}:{os.getgid()}",
        environment={"HOME": "/tmp", "USER": "test"},
        init=True,
        detach=True,
        **({"network_mode": "none"} | options),
    )
    try:
        status = container.wait(timeout=900)["StatusCode"]
        output = container.logs().decode()
    finally:
        container.remove(force=True, v=True)
    assert status == 0, output
    return output


def in_trainer(engine, project, run, code):
    """Runs Python with the packages of the run's trainer, and returns its last line."""
    image = run.record["images"]["trainer"]["name"]
    return run_in(engine, image, ["python", "-c", code], project.path).splitlines()[-1]


class _ToolsStage(Stage):
    def dockerfile(self, joined=False):
        return f"FROM {self.sources['parent'].tag}\n{self.template}\n"


def tools_image(engine, *packages):
    """The player's system of mlagents 1.1.0, with more Debian packages, and less each `name-`."""
    builder = ImageBuilder(engine, Silent())
    parent = player_system(builder.base(), Lock("1.1.0", "cpu"), xvfb=False)
    apt = "apt-get install -y --no-install-recommends --auto-remove"
    install = f"RUN apt-get update && {apt} {' '.join(packages)}"
    stage = _ToolsStage("test-tools", "", install, {"parent": parent})
    builder.ensure(stage)
    return stage.tag


def compilers_image(engine):
    return tools_image(engine, "gcc", "libc6-dev", "mono-mcs", "mono-runtime")


def send_signal(container, name, pattern="mlagents-por[t]", nth=1):
    """To the player, or to the nth oldest process whose command line matches."""
    script = (
        "for pid in $(ls /proc | grep '^[0-9]' | sort -n); do"
        f" grep -qsa '{pattern}' /proc/$pid/cmdline && echo $pid; done"
        f" | sed -n {nth}p | xargs sh -c 'kill -{name} $0'"
    )
    status, output = container.exec_run(["sh", "-c", script])
    assert status in (0, 137), output  # The signal may end the container, and this shell with it.


def kill_trainer(engine, run, nth=1):
    """The second and later ones are its workers."""
    send_signal(containers_of(engine, run)["trainer"], "KILL", "fleet.agent.traine[r]", nth)


def container_of_env(engine, run, env):
    warden = [it for it in run.events("player_starting") if it["env"] == env][-1]["warden"]
    spare = warden - run.record["plan"]["num_envs"]
    return containers_of(engine, run)[f"env-{warden}" if spare < 0 else f"spare-{spare}"]
