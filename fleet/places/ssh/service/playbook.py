"""Runs the provisioning playbook on the host itself, since Ansible has no Windows controller.

The laptop asks for each task, so no further one begins once it is interrupted or out of reach.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, Any

from fleet.common.errors import HostError
from fleet.common.locations import shipped
from fleet.places.ssh.service.session import Session

_LONGEST_SECONDS = 3600

# `changes` and `notes` since the last report, and `next`: the task that waits, or None at the end.
Report = dict[str, Any]
_plays: dict[Session, Generator[Report, None, None]] = {}


def start(session: Session, check: bool, variables: dict[str, Any], password: str | None) -> Report:
    """Starts Ansible, which waits before its first task."""
    play = _play(session.root, check, variables, password)
    _plays[session] = session.held.enter_context(closing(play))
    return next(play)


def run_task(session: Session) -> Report:
    return next(_plays[session])


def end(session: Session) -> None:
    """Ends the play, without the task that waits."""
    _plays.pop(session).close()


def _play(
    root: Path, check: bool, variables: dict[str, Any], password: str | None
) -> Generator[Report, None, None]:
    folder = shipped("ansible")
    given = {
        "ansible_python_interpreter": "/usr/bin/python3",
        # Ansible's own 10 s for sudo is too little on a busy host.
        "ansible_local_become_success_timeout": 120,
    }
    command = [
        *(sys.executable, "-m", "ansible", "playbook", str(folder / "provision.yaml")),
        *("--inventory", "localhost,", "--connection", "local"),
        *("--extra-vars", json.dumps(given | variables), *(["--check"] if check else [])),
        # Through a pipe, so that the password is in no file, argument or variable.
        *(["--become-password-file", "-"] if password else []),
    ]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        errors = stack.enter_context(tempfile.TemporaryFile())
        theirs, ours = os.pipe()
        stack.callback(os.close, theirs)
        ansible = stack.enter_context(
            subprocess.Popen(
                command,
                env=os.environ
                | _settings(folder, scratch, root)
                | {"FLEET_PERMITS_FD": str(theirs)},
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                pass_fds=[theirs],
            )
        )
        # Entered after Ansible, so that it is closed before Ansible is waited for.
        permits = stack.enter_context(open(ours, "wb", buffering=0))
        deadline = threading.Timer(_LONGEST_SECONDS, ansible.kill)
        deadline.daemon = True
        deadline.start()
        stack.callback(deadline.cancel)
        assert ansible.stdin and ansible.stdout
        ansible.stdin.write((password or "").encode())
        ansible.stdin.close()
        for report in _reports(ansible.stdout):
            if report["next"] is not None:
                yield report
                permits.write(b".")
        if ansible.wait():
            errors.seek(0)
            said = report.get("failure") or errors.read().decode(errors="replace")[-800:]
            raise HostError(f"Provisioning failed: {said}", "Mend that, and provision again.")
    yield report


def _settings(folder: Path, scratch: Path, root: Path) -> dict[str, str]:
    (scratch / "ansible.cfg").touch()
    return {
        "PYTHONPATH": os.pathsep.join(it for it in sys.path if Path(it).is_relative_to(root)),
        "LC_ALL": "C.UTF-8",
        "ANSIBLE_CONFIG": str(scratch / "ansible.cfg"),
        "ANSIBLE_HOME": str(scratch),
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_CALLBACK_PLUGINS": str(folder / "callback_plugins"),
        "ANSIBLE_STDOUT_CALLBACK": "fleet_lines",
    }


def _reports(lines: IO[bytes]) -> Iterator[Report]:
    """One before each task, and one at the end."""
    report: Report = {"changes": [], "notes": []}
    for event in (json.loads(line) for line in lines if line.startswith(b"{")):
        if event["kind"] == "task":
            yield report | {"next": event["text"]}
            report |= {"changes": [], "notes": []}
        elif event["kind"] == "failure":
            report["failure"] = event["text"]
        else:
            report[event["kind"]].append(event["text"])
    yield report | {"next": None}
