"""Runs the provisioning playbook on the host itself, since Ansible has no Windows controller."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from fleet.errors import HostError
from fleet.hosts.service.session import Session
from fleet.locations import shipped

_LONGEST_SECONDS = 3600


def run(
    session: Session, check: bool, variables: dict[str, Any], password: str | None
) -> dict[str, list[str]]:
    """Returns the tasks that changed something, or would, and the playbook's notes."""
    folder = shipped("ansible")
    outcome: dict[str, list[str]] = {"changes": [], "notes": []}
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as errors:
        given = {"ansible_python_interpreter": "/usr/bin/python3"}
        command = [
            *(sys.executable, "-m", "ansible", "playbook", str(folder / "provision.yaml")),
            *("--inventory", "localhost,", "--connection", "local"),
            *("--extra-vars", json.dumps(given | variables), *(["--check"] if check else [])),
            # Through a pipe, so that the password is in no file, argument or variable.
            *(["--become-password-file", "-"] if password else []),
        ]
        with subprocess.Popen(
            command,
            env=os.environ | _settings(folder, Path(scratch), session.root),
            cwd=scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as ansible:
            deadline = threading.Timer(_LONGEST_SECONDS, ansible.kill)
            deadline.daemon = True
            deadline.start()
            assert ansible.stdin and ansible.stdout
            ansible.stdin.write((password or "").encode())
            ansible.stdin.close()
            failure = _follow(session, ansible.stdout, outcome)
            deadline.cancel()
        if ansible.returncode:
            errors.seek(0)
            said = failure or errors.read().decode(errors="replace")[-800:]
            raise HostError(f"Provisioning failed: {said}", "Mend that, and provision again.")
    return outcome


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


def _follow(session: Session, lines: Any, outcome: dict[str, list[str]]) -> str | None:
    failure = None
    for line in lines:
        if line.startswith(b"{"):
            event = json.loads(line)
            if event["kind"] == "task":
                session.detail(event["text"])
            elif event["kind"] == "failure":
                failure = event["text"]
            else:
                outcome[event["kind"]].append(event["text"])
    return failure
