"""Brings a port of a host's loopback to this machine's."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fleet.common.errors import HostError
from fleet.places.ssh.transport import Transport

_TENSORBOARD_PORTS = [*range(6006, 6026), 0]


@contextmanager
def tunnel(transport: Transport, theirs: int) -> Iterator[int]:
    ours = _free_port()
    with transport.forward(ours, theirs):
        yield ours


def _free_port() -> int:
    for port in _TENSORBOARD_PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)) as free:
            return int(free.getsockname()[1])
    raise HostError("No port is free for TensorBoard.", "Close some programs, and try again.")
