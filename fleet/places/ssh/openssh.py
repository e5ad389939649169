"""The system's `ssh`, which alone knows all that the user's SSH config means."""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

from fleet.common.errors import HostError, InputError
from fleet.places.ssh.failures import NO_ANSWER, failure_in
from fleet.places.ssh.targets import Target
from fleet.places.ssh.transport import (
    CONNECT_SECONDS,
    NeedsAnotherClient,
    Stream,
    Transport,
    can_ask,
)
from fleet.settings.hosts import Host

_OPTIONS = [
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    "RemoteCommand=none",
    "PermitLocalCommand=no",
    "ForwardAgent=no",
    "ForwardX11=no",
]
_SSH_FAILED = 255


class OpenSsh(Transport):
    def __init__(self, host: Host, program: str) -> None:
        self.host = host
        config = ["-F", host.ssh_config] if host.ssh_config else []
        identity = ["-i", host.identity, "-oIdentitiesOnly=yes"] if host.identity else []
        self._program = [program, *config, *identity]
        self.target = Target(self._resolved())
        # ssh would ask at every login, so Fabric takes over where it can do as well.
        self._leaves_password = host.client is None and not self.target.is_behind_proxy

    def start(self, remote: str) -> Stream:
        return _Process(self.command(remote, terminal=False))

    def run(self, remote: str, given: bytes, seconds: float) -> subprocess.CompletedProcess[bytes]:
        with _start(self.command(remote, terminal=False), subprocess.PIPE) as ssh:
            try:
                printed, errors = ssh.communicate(given, seconds)
            except subprocess.TimeoutExpired:
                raise NO_ANSWER.of(self.host) from None
            finally:
                ssh.kill()
        if ssh.returncode == _SSH_FAILED:
            self.raise_if_password_helps(errors.decode(errors="replace"))
            raise failure_in((printed + errors).decode(errors="replace"), self.host)
        return subprocess.CompletedProcess(remote, ssh.returncode, printed, errors)

    def raise_if_password_helps(self, printed: str) -> None:
        is_offered = re.search(r"Permission denied \([^)]*password", printed)
        if not (is_offered and self._leaves_password and can_ask()):
            return
        if "partial success" in printed:  # It wants a key as well, and ssh knows which.
            self._leaves_password = False
            raise NeedsAnotherClient(self)
        from fleet.places.ssh.fabric_client import Fabric  # Slow to import.

        raise NeedsAnotherClient(Fabric(self.host, self.target, tries_keys=False))

    @contextmanager
    def forward(self, ours: int, theirs: int) -> Iterator[None]:
        # `cat` ends with its input, so the tunnel closes when this process does.
        command = self._command("cat", "-T", f"-L127.0.0.1:{ours}:127.0.0.1:{theirs}")
        with closing(_Process(command)):
            yield

    def command(self, remote: str, *, terminal: bool) -> list[str]:
        return self._command(remote, "-t" if terminal else "-T", "-oClearAllForwardings=yes")

    def interact(self, remote: str, *, terminal: bool) -> int:
        return subprocess.call(self.command(remote, terminal=terminal))

    def close(self) -> None:
        """Each command has had a login of its own."""

    def _command(self, remote: str, *more: str) -> list[str]:
        options = [*_OPTIONS]
        if self.target.connect_seconds is None:
            options.append(f"ConnectTimeout={CONNECT_SECONDS}")
        if self.target.new_key_policy == "accept-new":
            options.append("StrictHostKeyChecking=accept-new")  # `no` lets a changed key in.
        if not can_ask():
            options.append("BatchMode=yes")
        if self._leaves_password:
            options.append("PasswordAuthentication=no")
        settings = [f"-o{option}" for option in options]
        return [*self._program, *more, *settings, *self.host.destination(), remote]

    def _resolved(self) -> dict[str, list[str]]:
        query = [*self._program, "-G", *self.host.destination()]
        try:
            answer = subprocess.run(
                query, stdin=subprocess.DEVNULL, capture_output=True, timeout=CONNECT_SECONDS
            )
        except subprocess.TimeoutExpired:
            cause = f"ssh hangs on its config for {self.host.name}."
            raise HostError(cause, "Try `ssh -G`.") from None
        if answer.returncode:
            problem = answer.stderr.decode(errors="replace").strip()
            raise InputError(f"ssh refuses its config: {problem}", "Mend the SSH config.")
        settings = defaultdict(list)
        for line in answer.stdout.decode(errors="replace").splitlines():
            name, _, value = line.partition(" ")
            settings[name].append(value)
        return dict(settings)


class _Process(Stream):
    def __init__(self, command: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = _start(command, self._errors)
        assert self._process.stdin and self._process.stdout
        self._input, self.output = self._process.stdin, self._process.stdout

    def send(self, content: bytes) -> None:
        self._input.write(content)
        self._input.flush()

    def outcome(self) -> tuple[int | None, str]:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._errors.seek(0)
        return self._process.returncode, self._errors.read()[-8000:].decode(errors="replace")

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError):
            self._input.close()
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:
            self._process.terminate()
        self._errors.close()


def _start(command: list[str], errors: IO[bytes] | int) -> subprocess.Popen[bytes]:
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
