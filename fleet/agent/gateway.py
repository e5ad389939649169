"""Carries a run's sockets between hosts, over TCP with mutual TLS.

On the trainer's host it listens. On each other host it offers the same sockets to the wardens, and
dials. So neither the trainer nor a player has a network, or sees the run's keys.
"""

from __future__ import annotations

import argparse
import asyncio
import os
import re
import signal
import socket
import ssl
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from fleet.agent import wire
from fleet.agent.job import START_AGAIN
from fleet.agent.processes import allow_many_files

_SOCKET_NAME = re.compile(rb"(wardens|worker-\d{1,5})\.sock\n")
_DIAL_SECONDS = 10
# A host that refuses connections for this long has no run. It is not just restarting Docker.
_REFUSED_SECONDS = 300


def tls(keys: Path, *, listening: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if listening else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain(str(keys / "own.pem"))
    context.load_verify_locations(str(keys / "peer.pem"))
    return context


class Gateway:
    def __init__(self, link: Path, keys: Path) -> None:
        self._link = link
        self._keys = keys
        self._bridges = 0
        self._last_caller = self._last_contact = time.monotonic()
        self._refused_since: float | None = None

    async def listen(self, port: int) -> None:
        """Accepts other hosts' connections until the supervisor is gone."""
        context = tls(self._keys, listening=True)
        await asyncio.start_server(self._admit, "0.0.0.0", port, ssl=context, backlog=1024)
        deadline = time.monotonic() + wire.LEASE_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError), wire.connect(str(self._link / wire.WARDENS_SOCKET)):
                deadline = time.monotonic() + wire.LEASE_SECONDS
            await asyncio.sleep(1)

    async def dial(self, address: str, port: int, envs: int, patience: float, in_pod: bool) -> None:
        """Forwards the wardens' connections until they leave or the trainer's host stays away.

        A pod ends with its warden, and a Service refuses calls while its trainer is being placed.
        """
        context = tls(self._keys, listening=False)
        for name in [*(f"worker-{env}.sock" for env in range(envs)), wire.WARDENS_SOCKET]:
            forward = partial(self._forward, name, address, port, context)
            await asyncio.start_unix_server(forward, str(self._link / name), backlog=1024)
            (self._link / name).chmod(0o666)
        while True:
            await asyncio.sleep(0.5)
            time_now = time.monotonic()
            if self._bridges:
                self._last_caller = self._last_contact = time_now
            is_alone = time_now - self._last_caller > wire.LEASE_SECONDS
            is_refused = time_now - (self._refused_since or time_now) > _REFUSED_SECONDS
            if time_now - self._last_contact > patience or (
                (is_alone or is_refused) and not in_pod
            ):
                (self._link / wire.WARDENS_SOCKET).unlink()
                return

    async def _admit(self, reader: asyncio.StreamReader, far: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, asyncio.TimeoutError):
            name = await asyncio.wait_for(reader.readline(), _DIAL_SECONDS)
            if _SOCKET_NAME.fullmatch(name):
                near = await asyncio.open_unix_connection(str(self._link / name.decode().strip()))
                far.write(b"\n")
                await self._bridge(near, (reader, far))
        far.close()

    async def _forward(
        self,
        name: str,
        address: str,
        port: int,
        context: ssl.SSLContext,
        reader: asyncio.StreamReader,
        near: asyncio.StreamWriter,
    ) -> None:
        self._last_caller = time.monotonic()
        try:
            dialling = asyncio.open_connection(address, port, ssl=context)
            far = await asyncio.wait_for(dialling, _DIAL_SECONDS)
            far[1].write(f"{name}\n".encode())
            await asyncio.wait_for(far[0].readexactly(1), _DIAL_SECONDS)
        except (OSError, EOFError, asyncio.TimeoutError) as error:
            print(f"Cannot reach the trainer's host: {error!r}", file=sys.stderr, flush=True)
            refused = isinstance(error, (ConnectionError, ssl.SSLError, EOFError))
            self._refused_since = (self._refused_since or time.monotonic()) if refused else None
            await asyncio.sleep(1)  # The warden dials again at once.
        else:
            self._refused_since = None
            await self._bridge((reader, near), far)
        near.close()

    async def _bridge(
        self,
        near: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        far: tuple[asyncio.StreamReader, asyncio.StreamWriter],
    ) -> None:
        _tune(far[1])
        self._bridges += 1
        await asyncio.gather(_copy(near[0], far[1]), _copy(far[0], near[1]))
        self._bridges -= 1


def _tune(writer: asyncio.StreamWriter) -> None:
    """Turns off send delays, and sets keepalives that notice a lost host within LEASE_SECONDS."""
    connection = writer.get_extra_info("socket")
    with suppress(OSError, AttributeError):  # It has closed already.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in [
            (socket.TCP_NODELAY, 1),
            (socket.TCP_KEEPIDLE, 10),
            (socket.TCP_KEEPINTVL, 5),
            (socket.TCP_USER_TIMEOUT, int(wire.LEASE_SECONDS * 1000)),
        ]:
            connection.setsockopt(socket.IPPROTO_TCP, option, value)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while True:
            chunk = await reader.read(1 << 20)
            if not chunk:
                break
            writer.write(chunk)
            await writer.drain()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--link", type=Path, required=True, help="the folder of the run's sockets")
    parser.add_argument("--keys", type=Path, required=True, help="has own.pem and peer.pem")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--dial", help="the trainer's host; without it, listen")
    parser.add_argument("--envs", type=int, help="how many the run has")
    parser.add_argument("--patience", type=float, help="seconds to wait for the trainer's host")
    parser.add_argument("--in-pod", action="store_true", help="it is a warden's sidecar")
    given = parser.parse_args()

    def leave(number: int, _frame: object) -> None:
        if not given.dial:
            wire.say_signalled(given.link)
        os._exit(START_AGAIN if number == signal.SIGTERM else 0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, leave)
    allow_many_files()
    gateway = Gateway(given.link, given.keys)
    if given.dial:
        asyncio.run(gateway.dial(given.dial, given.port, given.envs, given.patience, given.in_pod))
        while given.in_pod:  # If it exited it would be restarted, and its warden would never end.
            signal.pause()
    else:
        asyncio.run(gateway.listen(given.port))


if __name__ == "__main__":
    main()
