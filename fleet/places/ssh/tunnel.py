"""Brings a port of a host's loopback to this machine's."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fleet.common.errors import HostError
from fleet.places.ssh.openssh import Ssh, end_ssh, start_ssh

_TENSORBOARD_PORTS = [*range(6006, 6026), 0]


@contextmanager
def tunnel(ssh: Ssh, theirs: int) -> Iterator[int]:
    ours = _free_port()
    # `cat` ends with its input, so the tunnel closes when this process does.
    command = ssh.command("cat", forward=f"127.0.0.1:{ours}:127.0.0.1:{theirs}")
    process = start_ssh(command, subprocess.DEVNULL)
    try:
        yield ours
    finally:
        end_ssh(process)


def _free_port() -> int:
    for port in _TENSORBOARD_PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)) as free:
            return int(free.getsockname()[1])
    raise HostError("No port is free for TensorBoard.", "Close some programs, and try again.")
