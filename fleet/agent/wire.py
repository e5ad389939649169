"""The message format on the sockets between the supervisor, the wardens and the trainer.

A frame is a length and that many bytes. Data connections carry the player's messages as frames.
Control connections carry messages: a frame of JSON, then a frame of payload, often empty.
"""

from __future__ import annotations

import asyncio
import json
import os
import socket
import struct
from contextlib import suppress
from typing import Any, Dict

Message = Dict[str, Any]

WARDENS_SOCKET = "wardens.sock"
# How long either side waits without hearing from the other before it gives up.
LEASE_SECONDS = 30.0
UNWANTED_CORE = "the run has enough cores like it"
LARGEST_CONTROL_FRAME = 4 << 20
# Protobuf's own limit.
LARGEST_DATA_FRAME = (2 << 30) - 1

# A warden puts this before each of the player's messages: the seconds that the player took for it,
# and the CPU seconds that it takes for one lately.
COST = struct.Struct("!ff")

_LENGTH = struct.Struct("!I")


class ProtocolError(ConnectionError):
    pass


def connect(path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def frame(content: bytes) -> bytes:
    return _LENGTH.pack(len(content)) + content


def encode(kind: str, payload: bytes = b"", **fields: Any) -> bytes:
    return frame(json.dumps({"kind": kind, **fields}).encode()) + frame(payload)


def read_frame(connection: socket.socket, largest: int = LARGEST_DATA_FRAME) -> bytes:
    return _read_exactly(connection, _length(_read_exactly(connection, _LENGTH.size), largest))


def read_message(connection: socket.socket) -> Message:
    header = read_frame(connection, LARGEST_CONTROL_FRAME)
    return _decode(header, read_frame(connection, LARGEST_CONTROL_FRAME))


async def next_message(reader: asyncio.StreamReader) -> Message:
    frames = []
    try:
        for _ in range(2):
            length = _length(await reader.readexactly(_LENGTH.size), LARGEST_CONTROL_FRAME)
            frames.append(await reader.readexactly(length))
    except asyncio.IncompleteReadError:
        raise ConnectionError("the other side closed the connection") from None
    return _decode(*frames)


def _length(prefix: bytes, largest: int) -> int:
    length: int = _LENGTH.unpack(prefix)[0]
    if length > largest:
        raise ProtocolError(f"a frame of {length} bytes passes the limit of {largest}")
    return length


def _decode(header: bytes, payload: bytes) -> Message:
    try:
        message = json.loads(header)
    except (ValueError, RecursionError):
        raise ProtocolError("a message is not JSON") from None
    if not isinstance(message, dict) or not isinstance(message.get("kind"), str):
        raise ProtocolError("a message has no kind")
    return {**message, "payload": payload}


def _read_exactly(connection: socket.socket, size: int) -> bytes:
    chunks = []
    while size:
        chunk = connection.recv(min(size, 1 << 20))
        if not chunk:
            raise ConnectionError("the other side closed the connection")
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)


class FrameReader:
    """Reads a frame piece by piece, so that a connection that stalls midway blocks nothing."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._buffer = bytearray()

    def read_more(self) -> bytes | None:
        """For a connection that is readable, and that sends one frame and then waits."""
        chunk = self._connection.recv(1 << 18)
        if not chunk:
            raise ConnectionError("the other side closed the connection")
        self._buffer += chunk
        if len(self._buffer) < _LENGTH.size:
            return None
        end = _LENGTH.size + _length(bytes(self._buffer[: _LENGTH.size]), LARGEST_DATA_FRAME)
        if len(self._buffer) < end:
            return None
        content = bytes(memoryview(self._buffer)[_LENGTH.size : end])
        del self._buffer[:end]
        return content


def say_signalled(link: os.PathLike[str]) -> None:
    """Reports a stop signal, so that the supervisor knows that it was not the only one stopped."""
    with suppress(OSError), connect(os.path.join(link, WARDENS_SOCKET)) as supervisor:
        supervisor.sendall(encode("signalled"))
