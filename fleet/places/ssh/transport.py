"""What Fleet needs of an SSH client."""

import sys
import threading
from contextlib import AbstractContextManager
from subprocess import CompletedProcess
from typing import IO, Protocol

from fleet.places.ssh.targets import Target
from fleet.settings.hosts import Host

CONNECT_SECONDS = 15
# One login at a time, so that two hosts do not ask questions at once.
asking = threading.RLock()


def can_ask() -> bool:
    """Whether the user can be asked for a password, or about a new host key."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


class NeedsAnotherClient(Exception):
    """The login needs a password, which the given client will ask for."""

    def __init__(self, transport: "Transport") -> None:
        self.transport = transport


class Stream(Protocol):
    """A command that runs on the host."""

    output: IO[bytes]

    def send(self, content: bytes) -> None: ...

    def outcome(self) -> tuple[int | None, str]:
        """Once its output has ended: its exit status, if known, and what it printed as errors."""

    def kill(self) -> None: ...

    def close(self) -> None: ...


class Transport(Protocol):
    host: Host
    target: Target
    # The password of the login, if Fleet asked for one.
    password: str | None = None

    def start(self, remote: str) -> Stream: ...

    def run(self, remote: str, given: bytes, seconds: float) -> CompletedProcess[bytes]:
        """Raises if the host cannot be reached."""

    def raise_if_password_helps(self, printed: str) -> None:
        """Raises NeedsAnotherClient if this failure is only for want of a password."""

    def forward(self, ours: int, theirs: int) -> AbstractContextManager[None]:
        """Brings a port of the host's loopback to this machine's."""

    def command(self, remote: str, *, terminal: bool) -> list[str]:
        """The command line with which the user would run it there."""

    def interact(self, remote: str, *, terminal: bool) -> int:
        """Runs it with this process's input and output. Returns its exit status."""

    def close(self) -> None: ...
