"""The system's `ssh`, which alone knows all that the user's SSH config means."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fleet.common.errors import HostError, InputError
from fleet.settings.hosts import Host

_OPTIONS = [
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    "RemoteCommand=none",
    "PermitLocalCommand=no",
    "ForwardAgent=no",
    "ForwardX11=no",
]
_CONNECT_SECONDS = 15
# What ssh prints, its meaning, and the next step.
_FAILURES = [
    (
        r"IDENTIFICATION HAS CHANGED|Host key for .* has changed",
        "its host key has changed, which may mean that someone is intercepting the connection",
        "If the machine was reinstalled or newly rented, remove the old key with `ssh-keygen -R`.",
    ),
    (
        r"Host key verification failed",
        "its host key is not known",
        "Run this command, or ssh, once in a terminal, and check the key's fingerprint.",
    ),
    (
        r"UNPROTECTED PRIVATE KEY|bad permissions",
        "ssh will not use a key file that others can read",
        "Make it private, as with `chmod 600`.",
    ),
    (
        r"Permission denied|Too many authentication failures",
        "it refused the login",
        "Check the user's name, and give --identity KEY. Without a terminal, a key that has a "
        "passphrase must be in ssh-agent.",
    ),
    (r"Could not resolve hostname", "its name is not known", "Check the name and the SSH config."),
    (
        r"Connection refused",
        "nothing listens on its SSH port",
        "Check the port, and that it is up.",
    ),
    (
        r"timed out|No route to host|Network is unreachable|not responding",
        "it does not answer",
        "Check that it is on, and the address, the VPN and the firewall.",
    ),
]


@dataclass(frozen=True)
class Ssh:
    host: Host
    # The settings that ssh resolves for this host.
    resolved: dict[str, str]

    @classmethod
    def to(cls, host: Host) -> "Ssh":
        for flag, path in (("--ssh-config", host.ssh_config), ("--identity", host.identity)):
            if path and not Path(path).is_file():
                raise InputError(f"{flag} names {path}, which is not a file.", "Check the path.")
        query = [*_program(host), "-G", *host.destination()]
        try:
            answer = subprocess.run(
                query, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CONNECT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise HostError(f"ssh hangs on its config for {host.name}.", "Try `ssh -G`.") from None
        if answer.returncode:
            problem = answer.stderr.decode(errors="replace").strip()
            raise InputError(f"ssh refuses its config: {problem}", "Mend the SSH config.")
        lines = (
            line.partition(" ") for line in answer.stdout.decode(errors="replace").splitlines()
        )
        return cls(host, {name: value for name, _, value in lines})

    @property
    def can_ask(self) -> bool:
        """Whether ssh may ask for a passphrase, or about a new host key."""
        return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()

    def command(
        self, remote: str, *, forward: str | None = None, terminal: bool = False
    ) -> list[str]:
        options = [*_OPTIONS]
        if self.resolved.get("connecttimeout", "none") == "none":
            options.append(f"ConnectTimeout={_CONNECT_SECONDS}")
        if self.resolved.get("stricthostkeychecking") in ("false", "no", "off"):
            options.append("StrictHostKeyChecking=accept-new")  # `no` lets a changed key in.
        if not self.can_ask:
            options.append("BatchMode=yes")
        if not forward:
            options.append("ClearAllForwardings=yes")
        tunnel = ["-L", forward] if forward else []
        settings = [f"-o{option}" for option in options]
        return [
            *_program(self.host),
            "-t" if terminal else "-T",
            *settings,
            *tunnel,
            *self.host.destination(),
            remote,
        ]

    def failure(self, printed: str) -> HostError:
        last = next((line.strip() for line in reversed(printed.splitlines()) if line.strip()), "")
        said = f" (ssh: {last[:300]})" if last else ""
        for pattern, meaning, fix in _FAILURES:
            if re.search(pattern, printed):
                return HostError(f"Cannot reach {self.host.name}: {meaning}.{said}", fix)
        return HostError(
            f"Cannot reach {self.host.name}: the connection ended.{said}",
            "Check that ssh reaches it, and try again.",
        )


def start_ssh(command: list[str], errors: IO[bytes] | int) -> subprocess.Popen[bytes]:
    """Ctrl-C must not end ssh, since the request to stop has still to travel through it."""
    pipe = subprocess.PIPE
    if sys.platform == "win32":
        apart = subprocess.CREATE_NEW_PROCESS_GROUP
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, creationflags=apart
        )
    # It stays in the terminal's process group, where it may ask for a passphrase.
    deaf = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *command]
    return subprocess.Popen(deaf, stdin=pipe, stdout=pipe, stderr=errors)


def end_ssh(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        assert process.stdin
        process.stdin.close()
    try:
        process.wait(2)
    except subprocess.TimeoutExpired:
        process.terminate()


def _program(host: Host) -> list[str]:
    program = shutil.which("ssh")
    if not program:
        raise HostError(
            "This machine has no `ssh` command.",
            "Install OpenSSH's client. On Windows it is under Settings, Optional features.",
        )
    config = ["-F", host.ssh_config] if host.ssh_config else []
    identity = ["-i", host.identity, "-oIdentitiesOnly=yes"] if host.identity else []
    return [program, *config, *identity]
