"""Readies a host: Docker, NVIDIA's driver and toolkit, and core capture."""

import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from fleet.common.errors import HostError
from fleet.places.ssh.connection import Connection
from fleet.places.ssh.connections import Connections
from fleet.places.ssh.own_key import OwnKey
from fleet.settings.hosts import Host

INSTALL_PYTHON = "Install python3 and python3-apt, which Ansible needs"
# Each test prints one word. They are shell, since the host may have no Python yet.
_PROBE = (
    "sh -c 'PATH=$PATH:/usr/sbin; command -v apt-get >/dev/null && echo fleet-apt;"
    ' /usr/bin/python3 -c "import apt" 2>/dev/null && echo fleet-python;'
    ' test "$(id -u)" = 0 && echo fleet-root; command -v sudo >/dev/null && echo fleet-sudo;'
    " sudo -n true 2>/dev/null && echo fleet-free; true'"
)
# The key comes as input. The empty line before it ends a last line that lacks its end.
_ADD_KEY = (
    "sh -c 'cd && umask 077 && mkdir -p .ssh && cd .ssh && read -r key && {"
    ' grep -qsxF "$key" authorized_keys || printf "\\n%s\\n" "$key" >> authorized_keys; }\''
)
_GET_PYTHON = (
    "sh -c 'exec </dev/null; apt-get update -qq &&"
    " DEBIAN_FRONTEND=noninteractive apt-get install -qq python3 python3-apt'"
)


@dataclass
class Outcome:
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_playbook(
    connection: Connection, play: dict[str, Any], outcome: Outcome, stopping: threading.Event
) -> None:
    """Runs one task after another, and adds what each has done to `outcome`."""
    report = connection.call("playbook.start", **play)
    while report["next"] is not None and not stopping.is_set():
        connection.reporter.detail(report["next"])
        report = connection.call("playbook.run_task")
        outcome.changes += report["changes"]
        outcome.notes += report["notes"]
    if report["next"] is not None:
        outcome.notes.append(
            f'It was stopped before the task "{report["next"]}". Provision again to do the rest.'
        )
    connection.call("playbook.end")


class Provisioner:
    def __init__(self, host: Host, connections: Connections, variables: dict[str, Any]) -> None:
        self.host = host
        # What `apply` has done so far, also if it fails or is stopped.
        self.done = Outcome()
        self._stopping = threading.Event()
        self._connections = connections
        self._reporter = connections.reporter.about(host.name)
        self._variables = variables
        self._password: str | None = None
        self._found = self._shell(_PROBE).stdout.decode(errors="replace").split()
        # The password of the login, if it took one.
        self.login_password = connections.transport(host).password

    def own_key(self) -> OwnKey:
        return OwnKey.among(self._connections.transport(self.host).target.key_files)

    def install_key(self, key: OwnKey) -> None:
        done = self._shell(_ADD_KEY, key.public_line())
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-300:]
            raise HostError(f"{self.host.name} did not take the key: {said}", "Check its ~/.ssh.")

    def gain_root(self, ask_password: Callable[[Host], str]) -> None:
        if "fleet-apt" not in self._found:
            raise HostError(
                f"{self.host.name} is not Debian or Ubuntu.",
                "Install Docker there yourself; or, without it, Fleet runs plain processes.",
            )
        if {"fleet-root", "fleet-free"} & set(self._found):
            return
        fix = "Ask its admin to provision it. Until then, `fleet train` runs plain processes there."
        if "fleet-sudo" not in self._found:
            raise HostError(f"{self.host.name} has no sudo.", fix)
        self._password = self.login_password
        if self._password and not self._as_root("true").returncode:
            return
        self._password = ask_password(self.host)
        answer = self._as_root("true")
        if answer.returncode:
            said = answer.stderr.decode(errors="replace")
            if "sudoers" in said or "not allowed" in said:
                raise HostError(f"This user may not use sudo on {self.host.name}.", fix)
            raise HostError(f"sudo on {self.host.name} refused the password.", "Try again.")

    def plan(self) -> Outcome:
        if "fleet-python" not in self._found:
            rest = "Whatever is then missing of Docker and, for a GPU, NVIDIA's driver and toolkit"
            return Outcome([INSTALL_PYTHON, rest])
        plan = Outcome()
        self._play("Comparing it with what Fleet needs", plan, check=True)
        return plan

    def stop(self) -> None:
        """Lets the task in hand finish, and begins no other. For any thread."""
        self._stopping.set()

    def apply(self) -> None:
        if "fleet-python" not in self._found:
            with self._reporter.step(INSTALL_PYTHON):
                done = self._as_root(_GET_PYTHON)
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip()[-500:]
                raise HostError(f"apt failed on {self.host.name}: {said}", "Mend that, and retry.")
            self.done.changes.append(INSTALL_PYTHON)
        self._play("Provisioning", self.done, check=False)

    def _play(self, title: str, outcome: Outcome, *, check: bool) -> None:
        connection = self._connections.to(self.host)
        connection.need("ansible")
        with connection.reporter.step(title):
            play = {"check": check, "variables": self._variables, "password": self._password}
            run_playbook(connection, play, outcome, self._stopping)

    def _as_root(self, command: str) -> subprocess.CompletedProcess[bytes]:
        sudo = "" if "fleet-root" in self._found else "sudo -S -p '' "
        return self._shell(sudo + command, f"{self._password or ''}\n".encode(), seconds=900)

    def _shell(
        self, command: str, text: bytes = b"", seconds: int = 300
    ) -> subprocess.CompletedProcess[bytes]:
        return self._connections.run(self.host, command, text, seconds)
