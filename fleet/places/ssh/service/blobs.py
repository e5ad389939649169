"""The host's store of files that laptops have sent, each named by its SHA-256."""

import os
from contextlib import suppress
from typing import Any

from fleet.agent.spans import digest_of
from fleet.common.errors import HostError
from fleet.places.remote import pieces
from fleet.places.ssh.service.session import Session


def lacking(session: Session, digests: list[str]) -> dict[str, int]:
    """For each file that is not here, how much of it a broken transfer left."""
    session.blobs.mkdir(parents=True, exist_ok=True)
    missing = {}
    for digest in digests:
        try:
            os.utime(session.blobs / digest)
        except FileNotFoundError:
            part = session.blobs / f"{digest}.part"
            size = part.stat().st_size if part.exists() else 0
            missing[digest] = max(0, size - 1) // pieces.PIECE_BYTES * pieces.PIECE_BYTES
    return missing


def put(session: Session, batch: list[dict[str, Any]], payload: bytes) -> None:
    position = 0
    for piece in batch:
        packed, position = (
            payload[position : position + piece["packed"]],
            position + piece["packed"],
        )
        whole, part = (session.blobs / (piece["digest"] + ending) for ending in ("", ".part"))
        if whole.exists():  # Another connection sent it meanwhile.
            continue
        base = session.blobs / piece["base"] if piece["base"] else None
        content = pieces.unpack(packed, pieces.reference(base, piece["offset"]))
        with os.fdopen(os.open(part, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
            file.seek(piece["offset"])
            file.write(content)
        if piece["last"]:
            with suppress(FileNotFoundError):
                if digest_of(part) == piece["digest"]:
                    part.replace(whole)
            part.unlink(missing_ok=True)
            if not whole.exists():
                if base:
                    base.unlink(missing_ok=True)  # It may be the damaged one.
                raise HostError(
                    "A file did not arrive as it was when the transfer began.",
                    "Let Unity finish building, and try again.",
                )
