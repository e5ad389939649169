"""A worker's end of the link: asks the supervisor for a player, and carries its messages."""

from __future__ import annotations

import hmac
import os
import secrets
import select
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

from fleet.agent import wire


class PlayerLost(Exception):
    pass


class RunStopping(Exception):
    pass


class GoWithout(Exception):
    """No player is available for now. `greeting` is another environment's handshake."""

    def __init__(self, greeting: bytes) -> None:
        self.greeting = greeting


class Channel:
    def __init__(
        self, supervisor: socket.socket, link: Path, request: wire.Message, trainers_requests: int
    ) -> None:
        """`trainers_requests` is the descriptor on which the trainer asks for this worker."""
        self._trainers_requests = trainers_requests
        # Called once a second while no message comes.
        self.while_waiting: Callable[[], None] = lambda: None
        self._supervisor = supervisor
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
        self._tell_supervisor(wire.encode("request", b"", **self._request, **details))

    def share_greeting(self, greeting: bytes) -> None:
        self._tell_supervisor(wire.encode("greeting", greeting))

    def note_pictures(self) -> None:
        self._tell_supervisor(wire.encode("pictures"))

    def note_tally(self, steps: dict[str, int], rewards: list[tuple[str, float]]) -> None:
        self._tell_supervisor(wire.encode("tally", steps=steps, rewards=rewards))

    def send(self, content: bytes) -> None:
        assert self._warden
        try:
            self._warden.sendall(wire.frame(content))
        except OSError:
            raise PlayerLost from None

    def receive(self, late_at: float | None, *, wanted_back: bool) -> bytes | None:
        """The player's next message; or None, once it is late and the trainer wants this worker.

        Otherwise only the warden's deadlines end the wait.
        """
        while True:
            source = self._warden or self._listener
            watch = select.poll()
            watch.register(source, select.POLLIN)
            watch.register(self._supervisor, select.POLLIN)
            wait = None
            if late_at is not None and wanted_back:
                wait = max(0.0, late_at - time.monotonic()) * 1000
            elif late_at is not None:
                watch.register(self._trainers_requests, select.POLLIN)
            ready = dict(watch.poll(1000 if wait is None else wait))
            if not ready and wait is not None:
                return None
            if not ready:
                self.while_waiting()
            elif self._supervisor.fileno() in ready:
                self._hear_supervisor()
            elif source.fileno() not in ready:
                wanted_back = True
            elif self._warden is None:
                self._admit()
            else:
                try:
                    content = self._frames.read_more()
                except OSError:
                    raise PlayerLost from None
                if content is not None:
                    return content

    def close(self) -> None:
        self._drop_player()
        self._listener.close()
        self._tell_supervisor(wire.encode("bye"))
        self._supervisor.close()

    def _tell_supervisor(self, message: bytes) -> None:
        with suppress(OSError):  # The next `receive` finds the supervisor gone.
            self._supervisor.sendall(message)

    def _hear_supervisor(self) -> None:
        try:
            message = wire.read_message(self._supervisor)
        except OSError:
            raise RunStopping from None
        if message["kind"] == "stop":
            raise RunStopping
        if message["kind"] == "ended" and message["token"] == self._token:
            raise PlayerLost
        if message["kind"] == "go_without":
            raise GoWithout(message["payload"])

    def _admit(self) -> None:
        caller, _ = self._listener.accept()
        caller.settimeout(5)
        with suppress(OSError):
            if hmac.compare_digest(wire.read_frame(caller, 64), self._token.encode()):
                caller.settimeout(wire.LEASE_SECONDS)
                self._warden, self._frames = caller, wire.FrameReader(caller)
                return
        caller.close()

    def _drop_player(self) -> None:
        """Closes the connection, which tells the warden to close the player."""
        if self._warden is not None:
            self._warden.close()
            self._warden = None
