"""Forwards a port through Fabric's connection.

Fabric's own tunnel ends for good when one connection is refused, as while TensorBoard starts.
"""

import select
import socketserver
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import paramiko

from fleet.common.errors import FleetError
from fleet.places.ssh.channels import BROKEN


@contextmanager
def forwarding(
    ours: int, theirs: int, connection: Callable[[], paramiko.Transport]
) -> Iterator[None]:
    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            ends = ("127.0.0.1", theirs), self.client_address
            with (
                suppress(FleetError, *BROKEN),
                connection().open_channel("direct-tcpip", *ends) as far,
            ):
                _relay(self.request, far)

    with socketserver.ThreadingTCPServer(("127.0.0.1", ours), Relay, False) as server:
        server.daemon_threads, server.allow_reuse_address = True, sys.platform != "win32"
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _relay(near: Any, far: Any) -> None:
    while True:
        for source in select.select([near, far], [], [])[0]:
            if not (piece := source.recv(1 << 16)):
                return
            (far if source is near else near).sendall(piece)
