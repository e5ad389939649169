"""Finds out, before a run starts, whether one host can reach another."""

import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from fleet.common.errors import HostError
from fleet.places.ssh.service.session import Session

_PROBE_SECONDS = 5


def listen(session: Session, port: int | None, word: str) -> dict[str, Any]:
    """Answers every caller with the word, until the run takes the port over."""
    session.held.close()
    try:
        server = session.held.enter_context(socket.create_server(("", port or 0)))
    except OSError as error:
        raise HostError(
            f"Cannot listen on port {port}: {error.strerror}.", "Choose another --link-port."
        ) from None
    session.held.callback(server.shutdown, socket.SHUT_RDWR)

    def answer() -> None:
        with suppress(OSError):
            while True:
                with server.accept()[0] as caller, suppress(OSError):
                    caller.sendall(word.encode())

    threading.Thread(target=answer, daemon=True).start()
    return {"port": server.getsockname()[1], "addresses": _own_addresses()}


def probe(_: Session, addresses: list[str], port: int, word: str) -> dict[str, str | None]:
    """For each address, what is wrong with it, or None."""

    def problem(address: str) -> str | None:
        try:
            with socket.create_connection((address, port), _PROBE_SECONDS) as connection:
                return None if connection.recv(100) == word.encode() else "another machine answers"
        except OSError as error:
            return error.strerror or "no answer"

    with ThreadPoolExecutor() as pool:
        return dict(zip(addresses, pool.map(problem, addresses), strict=True))


def _own_addresses() -> list[str]:
    """IPv4 addresses, less those of Docker's bridges, which other hosts have too."""
    found = os.environ.get("SSH_CONNECTION", "").split()[2:3]
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.check_output(["ip", "-o", "-4", "address"], text=True, timeout=5)
        for _, device, _, address, *_ in map(str.split, listing.splitlines()):
            if not device.startswith(("lo", "docker", "br-")):
                found.append(address.partition("/")[0])
    return [address for address in found if ":" not in address]
