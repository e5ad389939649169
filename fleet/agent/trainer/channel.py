"""A worker's end of the link: asks the supervisor for a player, and carries its messages."""

from __future__ import annotations

import hmac
import os
import secrets
import select
import socket
from contextlib import suppress
from pathlib import Path

from fleet.agent import wire


class PlayerLost(Exception):
    pass


class RunStopping(Exception):
    pass


class Channel:
    def __init__(self, supervisor: str, link: Path, request: wire.Message) -> None:
        self._supervisor = wire.connect(supervisor)
        self._request = request
        self._address = link / f"worker-{request['env']}.sock"
        with suppress(FileNotFoundError):
            self._address.unlink()
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(os.fsencode(self._address))
        self._listener.listen()
        self._address.chmod(0o666)  # Wardens are another user. The token keeps others out.
        self._warden: socket.socket | None = None
        self._token = ""

    def ask_for_player(self, seed: int) -> None:
        self._drop_player()
        self._token = secrets.token_hex(16)
        details = {"token": self._token, "data": self._address.name, "seed": seed}
        with suppress(OSError):  # The next `receive` finds the supervisor gone.
            self._supervisor.sendall(wire.encode("request", b"", **self._request, **details))

    def send(self, content: bytes) -> None:
        assert self._warden
        try:
            self._warden.sendall(wire.frame(content))
        except OSError:
            raise PlayerLost from None

    def receive(self, seconds: float | None) -> bytes | None:
        """The player's next message. With no limit here, the warden's deadlines end the wait."""
        while True:
            source = self._warden or self._listener
            watch = select.poll()
            watch.register(source, select.POLLIN)
            watch.register(self._supervisor, select.POLLIN)
            ready = dict(watch.poll(None if seconds is None else seconds * 1000))
            if not ready:
                return None
            if self._supervisor.fileno() in ready:
                self._hear_supervisor()
            elif self._warden is None:
                self._admit()
            else:
                try:
                    return wire.read_frame(self._warden)
                except OSError:
                    raise PlayerLost from None

    def close(self) -> None:
        self._drop_player()
        self._listener.close()
        self._supervisor.close()

    def _hear_supervisor(self) -> None:
        try:
            message = wire.read_message(self._supervisor)
        except OSError:
            raise RunStopping from None
        if message["kind"] == "stop":
            raise RunStopping
        if message["kind"] == "ended" and message["token"] == self._token:
            raise PlayerLost

    def _admit(self) -> None:
        caller, _ = self._listener.accept()
        caller.settimeout(5)
        with suppress(OSError):
            if hmac.compare_digest(wire.read_frame(caller, 64), self._token.encode()):
                caller.settimeout(wire.LEASE_SECONDS)
                self._warden = caller
                return
        caller.close()

    def _drop_player(self) -> None:
        """The warden takes this as the word to close the player."""
        if self._warden is not None:
            self._warden.close()
            self._warden = None
