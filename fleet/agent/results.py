"""Serves a run folder to the laptop, from a host or from a cluster's volume."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import zstandard

from fleet.agent.run_folder import RunFolder, read_json, write_json
from fleet.agent.spans import PIECE_BYTES, digest_of, read_span


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._notes = folder / "fleet" / ".collected"

    def listing(self) -> dict[str, Any]:
        files, notes = self._files(), read_json(self._notes)
        digests, listed = {}, {}
        for name, status in files.items():
            version = f"{status.st_size} {status.st_mtime_ns} {name}"
            with suppress(FileNotFoundError):
                known = notes.get("digests", {}).get(version)
                digests[version] = known or digest_of(self._folder / name, status.st_size)
                listed[name] = [status.st_size, digests[version]]
        with suppress(OSError):  # A full disk must not keep results from being collected.
            write_json(self._notes, {**notes, "digests": digests})
        return {"files": listed, "state": _state(files)}

    def digest(self, name: str, size: int) -> str | None:
        with suppress(FileNotFoundError):
            return digest_of(self._folder / name, size)
        return None

    def pieces_of(self, batch: list[Any]) -> tuple[list[Any], bytes]:
        """A file that fits in one piece is read as it is now, since some change twice a second."""
        answers, packed = [], []
        for name, offset, length, is_whole in batch:
            content, fresh = b"", None
            with suppress(FileNotFoundError):
                content = read_span(
                    self._folder / name, offset, PIECE_BYTES if is_whole else length
                )
                fresh = hashlib.sha256(content).hexdigest() if is_whole else None
            packed.append(zstandard.ZstdCompressor(level=3).compress(content))
            answers.append([len(packed[-1]), fresh])
        return answers, b"".join(packed)

    def note_collected(self, state: str) -> None:
        with suppress(OSError):
            write_json(self._notes, {**read_json(self._notes), "state": state})

    def is_collected(self) -> bool:
        files = self._files()
        return not files or read_json(self._notes).get("state") == _state(files)

    def _files(self) -> dict[str, os.stat_result]:
        """Plain files only, less the supervisor's lock and drafts."""
        found = {}
        for parent, _, names in os.walk(self._folder, onerror=_raise_unless_gone):
            for path in (Path(parent, name) for name in names):
                hidden = RunFolder(self._folder).is_private(path)
                with suppress(FileNotFoundError):
                    if not hidden and path.is_file() and not path.is_symlink():
                        found[path.relative_to(self._folder).as_posix()] = path.stat()
        return found


def _raise_unless_gone(error: OSError) -> None:
    """Skipping an unreadable folder would make an incomplete listing look complete."""
    if not isinstance(error, FileNotFoundError):
        raise error


def _state(files: dict[str, os.stat_result]) -> str:
    versions = sorted((name, it.st_size, it.st_mtime_ns) for name, it in files.items())
    return hashlib.sha256(ascii(versions).encode()).hexdigest()
