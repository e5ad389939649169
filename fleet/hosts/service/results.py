"""Serves a run folder to the laptop, and takes one from it."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import RunFolder, read_json, write_json
from fleet.filesets import File, digest_of, write_folder
from fleet.hosts import pieces
from fleet.hosts.codec import decode
from fleet.hosts.service.session import Session


def _files(folder: Path) -> dict[str, os.stat_result]:
    """Plain files only, less the supervisor's lock and drafts."""
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            hidden = RunFolder(folder).is_private(path)
            with suppress(FileNotFoundError):
                if not hidden and path.is_file() and not path.is_symlink():
                    found[path.relative_to(folder).as_posix()] = path.stat()
    return found


def _state(files: dict[str, os.stat_result]) -> str:
    versions = sorted((name, it.st_size, it.st_mtime_ns) for name, it in files.items())
    return hashlib.sha256(ascii(versions).encode()).hexdigest()


def _notes(session: Session, run_id: str) -> Path:
    return session.folder(run_id) / "fleet" / ".collected"


def listing(session: Session, run_id: str) -> dict[str, Any]:
    folder = session.folder(run_id)
    files, notes = _files(folder), read_json(_notes(session, run_id))
    digests, listed = {}, {}
    for name, status in files.items():
        version = f"{status.st_size} {status.st_mtime_ns} {name}"
        with suppress(FileNotFoundError):
            known = notes.get("digests", {}).get(version)
            digests[version] = known or digest_of(folder / name, status.st_size)
            listed[name] = [status.st_size, digests[version]]
    with suppress(OSError):  # A full disk must not keep results from being collected.
        write_json(_notes(session, run_id), notes | {"digests": digests})
    return {"files": listed, "state": _state(files)}


def digest(session: Session, run_id: str, name: str, size: int) -> str | None:
    with suppress(FileNotFoundError):
        return digest_of(session.folder(run_id) / name, size)
    return None


def pieces_of(session: Session, run_id: str, batch: list[Any]) -> tuple[list[Any], bytes]:
    """A file that fits in one piece is read as it is now, since some change twice a second."""
    answers, packed = [], []
    for name, offset, length, is_whole in batch:
        content, fresh = b"", None
        with suppress(FileNotFoundError):
            wanted = pieces.PIECE_BYTES if is_whole else length
            content = pieces.read_span(session.folder(run_id) / name, offset, wanted)
            fresh = hashlib.sha256(content).hexdigest() if is_whole else None
        packed.append(pieces.pack(content))
        answers.append([len(packed[-1]), fresh])
    return answers, b"".join(packed)


def note_collected(session: Session, run_id: str, state: str) -> None:
    path = _notes(session, run_id)
    with suppress(OSError):
        write_json(path, read_json(path) | {"state": state})


def is_collected(session: Session, run_id: str) -> bool:
    files = _files(session.folder(run_id))
    return not files or read_json(_notes(session, run_id)).get("state") == _state(files)


def restore(session: Session, run_id: str, files: dict[str, Any]) -> None:
    """The record goes last, so that a copy that was cut short is made again."""
    sent = decode(dict[str, File], files, session.blobs)
    order = sorted(sent, key=lambda name: name == "fleet/run.json")
    write_folder({name: sent[name] for name in order}, session.folder(run_id))
