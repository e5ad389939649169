"""Sends a log to the supervisor as it grows, so that it survives the loss of the container."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path
from typing import Callable

HEAD_BYTES = 32 << 20
TAIL_BYTES = 4 << 20
# For the start and for the end, once the run's logs are many or the disk is short.
BRIEF_BYTES = 256 << 10
_CHUNK = 1 << 20
_PUNCH_HOLE_KEEP_SIZE = 0x03


class LogFollower:
    """Keeps the start and the end of a log that grows without bound."""

    def __init__(self, path: Path, send: Callable[[bytes], None], *, brief: bool = False) -> None:
        self._head, self._tail = (BRIEF_BYTES, BRIEF_BYTES) if brief else (HEAD_BYTES, TAIL_BYTES)
        self._path = path
        self._send = send
        self._sent = self._seen = 0

    def catch_up(self, *, last: bool = False) -> None:
        try:
            size = self._path.stat().st_size
            if size == self._seen and not last:
                return
            self._seen = size
            # Opened anew each time, since a player may replace the file.
            descriptor = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
        except OSError:
            return
        try:
            self._send_up_to(descriptor, min(size, self._head))
            tail = max(self._sent, size - self._tail)
            if tail > self._sent:
                _free_disk(descriptor, tail)
            if last:
                if tail > self._sent:
                    self._send(b"\n[Fleet left out %d bytes here]\n" % (tail - self._sent))
                    self._sent = tail
                self._send_up_to(descriptor, size)
        finally:
            os.close(descriptor)

    def _send_up_to(self, descriptor: int, end: int) -> None:
        while self._sent < end:
            chunk = os.pread(descriptor, min(_CHUNK, end - self._sent), self._sent)
            if not chunk:
                return
            self._send(chunk)
            self._sent += len(chunk)


def _free_disk(descriptor: int, length: int) -> None:
    offset = ctypes.c_int64(0)
    ctypes.CDLL(None).fallocate(descriptor, _PUNCH_HOLE_KEEP_SIZE, offset, ctypes.c_int64(length))
