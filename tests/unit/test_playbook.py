"""Real Ansible under the host's service, with a playbook that only writes to a scratch folder."""

import json
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from fleet.cli.output import Output
from fleet.common.errors import HostError
from fleet.common.locations import shipped
from fleet.places.ssh.provisioning import Outcome, run_playbook
from fleet.places.ssh.service import playbook
from tests.support.project import REPOSITORY, wait_until

PLAY = {"check": False, "variables": {}, "password": None}


class Local:
    """Both the connection and the host's session, with no SSH between them."""

    def __init__(self):
        self.root, self.held, self.reporter = Path("/nowhere"), ExitStack(), Output()

    def call(self, name, **arguments):
        return getattr(playbook, name.removeprefix("playbook."))(self, **arguments)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The second task waits for the file `go`, and fails if that is empty."""
    scripts = {
        "First": "touch first",
        "Second": "touch begun; until test -e go; do sleep 0.1; done; test -s go && touch second",
        "Third": "touch third",
    }
    tasks = [{"name": name, "raw": f"cd {tmp_path}; {it}"} for name, it in scripts.items()]
    play = {"hosts": "all", "gather_facts": False, "tasks": tasks}
    (tmp_path / "provision.yaml").write_text(json.dumps([play]))
    (tmp_path / "callback_plugins").symlink_to(shipped("ansible") / "callback_plugins")
    monkeypatch.setattr(playbook, "shipped", lambda _: tmp_path)
    return tmp_path


def test_play_runs_to_its_end(folder):
    (folder / "go").write_text("yes")
    run_playbook(Local(), PLAY, outcome := Outcome(), threading.Event())
    assert outcome == Outcome(["First", "Second", "Third"], [])


def test_failure_names_its_task_and_keeps_what_was_done(folder):
    (folder / "go").touch()
    with pytest.raises(HostError, match="Provisioning failed: Second"):
        run_playbook(Local(), PLAY, outcome := Outcome(), threading.Event())
    assert outcome.changes == ["First"]


def test_interrupted_play_finishes_the_task_in_hand_and_says_what_was_done(folder):
    stopping = threading.Event()

    def interrupt():
        wait_until((folder / "begun").exists, "the second task has begun")
        stopping.set()
        (folder / "go").write_text("yes")

    threading.Thread(target=interrupt, daemon=True).start()
    run_playbook(Local(), PLAY, outcome := Outcome(), stopping)
    assert outcome.changes == ["First", "Second"] and 'before the task "Third"' in outcome.notes[0]
    assert (folder / "second").exists() and not (folder / "third").exists()


def test_play_ends_when_the_service_does(folder):
    code = (
        "import pathlib, sys; from tests.unit.test_playbook import PLAY, Local, playbook;"
        f"playbook.shipped = lambda _: pathlib.Path({str(folder)!r}); host = Local();"
        "host.call('playbook.start', **PLAY); host.call('playbook.run_task');"
        "print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=REPOSITORY, **pipes) as service:
        service.stdout.readline()
        (ansible,) = psutil.Process(service.pid).children()
    assert service.returncode == 0 and not ansible.is_running()
    assert (folder / "first").exists() and not (folder / "begun").exists()
