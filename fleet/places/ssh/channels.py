"""A command that runs in a channel of Fabric's connection."""

import io
import threading
from contextlib import suppress
from typing import Any

import paramiko

from fleet.places.ssh.transport import Stream

BROKEN = (OSError, EOFError, paramiko.SSHException)
# paramiko copies all that is left to send for each packet, so it is given a little at a time.
_PIECE = 1 << 16
_LAST_ERRORS = 8000


class _Output(io.RawIOBase):
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._channel.recv(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)


class ChannelStream(Stream):
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel
        self.output = io.BufferedReader(_Output(channel))
        self._errors = b""
        # Errors that nobody reads would fill the channel's window, and stop its output.
        self._draining = threading.Thread(target=self._drain_errors, daemon=True)
        self._draining.start()

    def send(self, content: bytes) -> None:
        for start in range(0, len(content), _PIECE):
            self._channel.sendall(content[start : start + _PIECE])

    def end_input(self) -> None:
        with suppress(*BROKEN):
            self._channel.shutdown_write()

    def outcome(self) -> tuple[int | None, str]:
        self._channel.status_event.wait(5)
        self._draining.join(1)
        status = self._channel.exit_status
        return status if status >= 0 else None, self._errors.decode(errors="replace")

    def kill(self) -> None:
        """Ends the whole connection, so that the next command logs in again."""
        self._channel.get_transport().close()

    def close(self) -> None:
        self.end_input()
        with suppress(*BROKEN):
            self._channel.close()

    def _drain_errors(self) -> None:
        while True:
            with suppress(TimeoutError):
                if not (piece := self._channel.recv_stderr(_LAST_ERRORS)):
                    return
                self._errors = (self._errors + piece)[-_LAST_ERRORS:]
