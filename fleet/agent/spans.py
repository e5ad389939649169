"""Reads and hashes parts of files."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import IO

PIECE_BYTES = 4 << 20


def read_span(path: Path, offset: int, length: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(length)


def digest_of(path: Path, length: int | None = None) -> str:
    """The SHA-256 of a file, or of its start."""
    with path.open("rb") as stream:
        return digest_of_stream(stream, path.stat().st_size if length is None else length)


def digest_of_stream(stream: IO[bytes], length: int) -> str:
    digest = hashlib.sha256()
    while length:
        chunk = stream.read(min(length, 1 << 20))
        if not chunk:
            break
        digest.update(chunk)
        length -= len(chunk)
    return digest.hexdigest()
