"""The framing of calls between the laptop and a host or a pod.

A message in either direction is a line of JSON, followed by as many bytes as its `size` says.
This file is also sent to hosts as text, so it uses the standard library alone.
"""

from __future__ import annotations

import json
from typing import IO, Any

LARGEST_MESSAGE = 256 << 20


def pack(message: dict[str, Any], payload: bytes = b"") -> bytes:
    line = json.dumps({**message, "size": len(payload)}, separators=(",", ":"))
    return line.encode() + b"\n" + payload


def pack_result(result: Any) -> bytes:
    """A function that has bytes to send returns a tuple of its result and those."""
    value, payload = result if isinstance(result, tuple) else (result, b"")
    return pack({"result": value}, payload)


def read_message(stream: IO[bytes]) -> tuple[dict[str, Any], bytes] | None:
    """None if the stream has ended, or holds anything but a whole message."""
    line = stream.readline(LARGEST_MESSAGE)
    try:
        message = json.loads(line)
        if not (line.endswith(b"\n") and 0 <= message["size"] <= LARGEST_MESSAGE):
            return None
        payload = stream.read(message["size"])
    except (ValueError, LookupError, TypeError):
        return None
    return (message, payload) if len(payload) == message["size"] else None
