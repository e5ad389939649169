"""Brings a run folder from a host: only what is new, checked against the host's checksums.

The host is not trusted with names: nothing is written outside the folder, and no link is made.
"""

import re
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import zstandard

from fleet.agent.run_folder import RECORD_NAME
from fleet.agent.spans import digest_of
from fleet.errors import HostError
from fleet.hosts import pieces
from fleet.reporting import Reporter
from fleet.runs.collecting import PART, check_target
from fleet.runs.ownership import give_to_user, make_folder
from fleet.runs.status import Status
from fleet.turns import taking_turns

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
    with taking_turns(str(target), source.reporter), source.reporter.step("Collecting"):
        # A run that mlagents-learn began here has no record until its first collection.
        if not is_own_folder or Status.read(target).record:
            check_target(status, target)
        make_folder(target)
        copied, whole = fetch_run(source, status.run_id, target)
        give_to_user(target)
    if not status.active and not whole:
        raise HostError("Some files did not match their checksums.", "Collect again.")
    return replace(status, folder=str(target), host=None), copied


def fetch_run(connection: Source, run_id: str, folder: Path) -> tuple[int, bool]:
    """Returns how many files were fetched, and whether the copy now equals the host's listing."""
    listing = connection.call("results.listing", run_id=run_id)
    every = [
        _Wanted(name, local_path(folder, name), *facts) for name, facts in listing["files"].items()
    ]
    wanted = [it for it in every if not _is_there(it)]
    # The record goes first, so that a copy that was cut short is known for what it is.
    wanted.sort(key=lambda it: it.name != RECORD_NAME)
    spans = [
        (it, *span)
        for it in wanted
        for span in pieces.spans(_resume_from(connection, run_id, it), it.size)
    ]
    total, done, fetched = sum(length for *_, length in spans), 0, 0
    while spans:
        count, size = 0, 0
        while count < min(len(spans), 200) and size < pieces.PIECE_BYTES:
            size, count = size + spans[count][2], count + 1
        fetched += _fetch_batch(connection, run_id, spans[:count])
        spans, done = spans[count:], done + size
        connection.reporter.detail(f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB")
    whole = fetched == len(wanted)
    if whole:
        connection.call("results.note_collected", run_id=run_id, state=listing["state"])
    return fetched, whole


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


def _fetch_batch(connection: Source, run_id: str, batch: list[tuple[_Wanted, int, int]]) -> int:
    asked = [[it.name, offset, length, length == it.size] for it, offset, length in batch]
    answers, payload = connection.exchange("results.pieces_of", run_id=run_id, batch=asked)
    fetched = position = 0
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
                fetched += 1
            else:
                wanted.part.unlink()
    return fetched


def _escaping(name: str) -> HostError:
    return HostError(
        f"The host offers a file that would land outside the run folder: {name[:200]!r}.",
        "Nothing was written for it. Look at the run's folder on the host.",
    )
