"""Brings a run folder from a host: only what is new, checked against the host's checksums.

The host is not trusted with names: nothing is written outside the folder, and no link is made.
"""

import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import zstandard

from fleet.agent.run_folder import RECORD_NAME, RunFolder
from fleet.agent.spans import digest_of
from fleet.common.errors import HostError
from fleet.common.file_lock import locked
from fleet.common.progress import Reporter
from fleet.places.remote import pieces
from fleet.runs.copy_updating import Comparison, update_copy
from fleet.runs.run_files import PART
from fleet.runs.status import Status

_WINDOWS_FORBIDS = re.compile(
    r'[<>:"|?*\x00-\x1f]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I
)


class Source(Protocol):
    """A host, or a pod that has the run's volume."""

    reporter: Reporter

    def call(self, name: str, /, **arguments: Any) -> Any: ...

    def exchange(self, name: str, /, **arguments: Any) -> tuple[Any, bytes]: ...


@dataclass(frozen=True)
class _Wanted:
    name: str
    target: Path
    size: int
    digest: str

    @property
    def part(self) -> Path:
        return self.target.with_name(self.target.name[:200] + PART)


def local_path(folder: Path, name: str, *, windows: bool = sys.platform == "win32") -> Path:
    parts = name.split("/")
    if any(part in ("", ".", "..") or "\\" in part or "\0" in part for part in parts):
        raise _escaping(name)
    if windows:  # A game may name its files as only Linux allows.
        parts = [
            _WINDOWS_FORBIDS.sub(lambda it: f"%{it[0].encode().hex()}", part) for part in parts
        ]
    path = folder.joinpath(*parts)
    if not path.resolve().is_relative_to(folder.resolve()):
        raise _escaping(name)
    return path


def collect_run(
    source: Source, status: Status, target: Path, *, is_own_folder: bool
) -> tuple[Status, int]:
    """Returns the status of the copy, and how many files were new or changed."""
    with locked(str(target), source.reporter), source.reporter.step("Collecting"):
        transfer = RemoteTransfer(source, status.run_id, target)
        # A run that mlagents-learn began here has no record until its first collection.
        copied = update_copy(status, target, transfer, adopt=is_own_folder)
    return replace(status, folder=str(target), host=None), copied


class RemoteTransfer:
    def __init__(self, source: Source, run_id: str, folder: Path) -> None:
        self._source, self._run_id, self._folder = source, run_id, folder
        self._wanted: list[_Wanted] = []
        self._state = ""
        # Files that are here as the source listed them, and need not be hashed again.
        self._present: set[_Wanted] = set()

    def compare(self) -> Comparison:
        listing = self._source.call("results.listing", run_id=self._run_id)
        every = [
            _Wanted(name, self._target_of(name), *facts) for name, facts in listing["files"].items()
        ]
        self._present = {it for it in every if it in self._present or _is_there(it)}
        self._wanted = [it for it in every if it not in self._present]
        self._state = listing["state"]
        return Comparison(self._names(every), self._names(self._wanted))

    def bring(self) -> set[str]:
        source, run_id = self._source, self._run_id
        spans = [
            (it, *span)
            for it in sorted(self._wanted, key=lambda it: it.name != RECORD_NAME)
            for span in pieces.spans(_resume_from(source, run_id, it), it.size)
        ]
        total, done, fetched = sum(length for *_, length in spans), 0, dict[_Wanted, str]()
        while spans:
            count, size = 0, 0
            while count < min(len(spans), 200) and size < pieces.PIECE_BYTES:
                size, count = size + spans[count][2], count + 1
            fetched |= _fetch_batch(source, run_id, spans[:count])
            spans, done = spans[count:], done + size
            source.reporter.detail(f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB")
        self._present |= {it for it, digest in fetched.items() if digest == it.digest}
        if len(fetched) == len(self._wanted):
            source.call("results.note_collected", run_id=run_id, state=self._state)
        return self._names(fetched)

    def _target_of(self, name: str) -> Path:
        path = local_path(self._folder, name)
        if RunFolder(self._folder).is_private(path):  # Such as this copy's own lock and mark.
            raise _escaping(name)
        return path

    def _names(self, files: Iterable[_Wanted]) -> set[str]:
        return {it.target.relative_to(self._folder).as_posix() for it in files}


def _is_there(wanted: _Wanted) -> bool:
    target = wanted.target
    same_size = target.is_file() and target.stat().st_size == wanted.size
    return same_size and digest_of(target) == wanted.digest


def _resume_from(connection: Source, run_id: str, wanted: _Wanted) -> int:
    """Starts the part file with all that is already here: a cut transfer, or a log's start."""
    wanted.target.parent.mkdir(parents=True, exist_ok=True)
    if wanted.part.is_symlink():
        wanted.part.unlink()
    for start in (wanted.part, wanted.target):
        size = start.stat().st_size if start.is_file() else 0
        if 1 << 16 <= size <= wanted.size:
            theirs = connection.call("results.digest", run_id=run_id, name=wanted.name, size=size)
            if theirs == digest_of(start):
                if start != wanted.part:
                    shutil.copyfile(start, wanted.part)
                return size
    wanted.part.write_bytes(b"")
    return 0


def _fetch_batch(
    connection: Source, run_id: str, batch: list[tuple[_Wanted, int, int]]
) -> dict[_Wanted, str]:
    """Returns the files that are now complete, each with the digest of what arrived."""
    asked = [[it.name, offset, length, length == it.size] for it, offset, length in batch]
    answers, payload = connection.exchange("results.pieces_of", run_id=run_id, batch=asked)
    fetched, position = {}, 0
    for (wanted, offset, length), (packed, fresh_digest) in zip(batch, answers, strict=True):
        try:
            content = pieces.unpack(payload[position : position + packed])
        except zstandard.ZstdError as error:
            raise HostError(f"{wanted.name} arrived damaged: {error}.", "Collect again.") from None
        position += packed
        with wanted.part.open("ab") as part:
            part.write(content)
        if offset + length >= wanted.size:
            # A live run may have changed or removed the file meanwhile.
            if digest_of(wanted.part) == (fresh_digest or wanted.digest):
                wanted.part.replace(wanted.target)
                fetched[wanted] = fresh_digest or wanted.digest
            else:
                wanted.part.unlink()
    return fetched


def _escaping(name: str) -> HostError:
    return HostError(
        f"The host offers a file that would land outside the run folder: {name[:200]!r}.",
        "Nothing was written for it. Look at the run's folder on the host.",
    )
