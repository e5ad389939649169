"""Sends files to a host's store: only those that it lacks, and of a changed one the difference."""

import hashlib
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import read_json, write_json
from fleet.common.filesets import File, FileSet
from fleet.common.locations import cache_dir
from fleet.places.remote import pieces
from fleet.places.ssh.connection import Connection

# A larger file is not copied for comparison, and travels whole whenever it changes.
LARGEST_REMEMBERED = 1 << 30


class Sent:
    """Copies of what was last sent to one host from one place, to compare the next version with."""

    def __init__(self, *key: object) -> None:
        self._copies = cache_dir() / "sent"
        self._index = self._copies / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:16]}.json"

    def earlier(self) -> dict[str, Path]:
        named = {name: self._copies / str(it) for name, it in read_json(self._index).items()}
        return {name: path for name, path in named.items() if path.is_file()}

    def remember(self, files: FileSet) -> None:
        self._copies.mkdir(parents=True, exist_ok=True)
        kept = {name: file for name, file in files.items() if file.size <= LARGEST_REMEMBERED}
        before = {path.name for path in self.earlier().values()}
        for file in kept.values():
            if not (self._copies / file.digest).exists():
                draft = self._index.with_suffix(f".{secrets.token_hex(4)}")
                file.copy_to(draft)
                draft.replace(self._copies / file.digest)
        write_json(self._index, {name: file.digest for name, file in kept.items()})
        in_use = {it for index in self._copies.glob("*.json") for it in read_json(index).values()}
        for digest in before - in_use:
            (self._copies / digest).unlink(missing_ok=True)


def send_files(connection: Connection, what: str, files: FileSet, sent: Sent | None = None) -> None:
    names = {file.digest: name for name, file in files.items()}
    lacking: dict[str, int] = connection.call("blobs.lacking", digests=list(names))
    if lacking:
        earlier = sent.earlier() if sent else {}
        bases = {digest: earlier[names[digest]] for digest in lacking if names[digest] in earlier}
        gone = connection.call("blobs.lacking", digests=[path.name for path in bases.values()])
        bases = {digest: path for digest, path in bases.items() if path.name not in gone}
        work = [
            (files[names[digest]], start, bases.get(digest)) for digest, start in lacking.items()
        ]
        resumed = " (resumed)" if any(lacking.values()) else ""
        with connection.reporter.step(f"Sending {what}{resumed}"):
            _send_all(connection, work)
    if sent:
        sent.remember(files)


def _send_all(connection: Connection, work: list[tuple[File, int, Path | None]]) -> None:
    total, done = sum(file.size - start for file, start, _ in work), 0
    batch: list[dict[str, Any]] = []
    payload = bytearray()

    def flush() -> None:
        connection.call("blobs.put", bytes(payload), batch=batch)
        connection.reporter.detail(f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB")
        batch.clear()
        payload.clear()

    for file, start, base in work:
        for piece, length, packed in _packed_pieces(file, start, base):
            batch.append(piece)
            payload += packed
            done += length
            if len(payload) >= pieces.PIECE_BYTES // 2 or len(batch) >= 200:
                flush()
    if batch:
        flush()


def _packed_pieces(
    file: File, start: int, base: Path | None
) -> Iterator[tuple[dict[str, Any], int, bytes]]:
    size = file.size
    with file.open() as content:
        content.seek(start)
        for offset, length in pieces.spans(start, size):
            packed = pieces.pack(content.read(length), pieces.reference(base, offset))
            piece = {"digest": file.digest, "offset": offset, "packed": len(packed)}
            yield (
                piece | {"base": base and base.name, "last": offset + length >= size},
                length,
                packed,
            )
