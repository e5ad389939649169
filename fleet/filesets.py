"""Named sets of files, which can be hashed, packed or written out."""

import hashlib
import io
import shutil
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from fleet.agent.spans import digest_of_stream
from fleet.errors import InputError


@dataclass(frozen=True)
class File:
    source: Path | bytes
    executable: bool = False
    known_digest: str | None = None

    @property
    def mode(self) -> int:
        return 0o755 if self.executable else 0o644

    @property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size

    def open(self) -> IO[bytes]:
        if isinstance(self.source, bytes):
            return io.BytesIO(self.source)
        try:
            return self.source.open("rb")
        except OSError as error:
            raise InputError(
                f"Cannot read {self.source}: {error.strerror}.",
                "Make it readable, or wait until whatever writes it has finished.",
            ) from None

    @cached_property
    def digest(self) -> str:
        if self.known_digest:
            return self.known_digest
        with self.open() as stream:
            return digest_of_stream(stream, self.size)


FileSet = Mapping[str, File]
"""Keyed by relative path, with forward slashes."""


def under(folder: str, files: FileSet) -> FileSet:
    return {f"{folder}/{name}": file for name, file in files.items()}


def fingerprint(files: FileSet, *texts: str) -> str:
    listing = [(name, files[name].mode, files[name].digest) for name in sorted(files)]
    return hashlib.sha256(ascii((listing, texts)).encode()).hexdigest()[:16]


def write_tar(files: FileSet, stream: IO[bytes]) -> None:
    """Owners and times are left at zero, so equal files give an equal archive."""
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name in _folders_of(files):
            entry = tarfile.TarInfo(name)
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(entry)
        for name, file in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = file.size, file.mode
            with file.open() as content:
                archive.addfile(entry, content)


def write_folder(files: FileSet, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in _folders_of(files):
        (folder / name).mkdir(exist_ok=True)
        (folder / name).chmod(0o755)  # Whatever the umask: a container's user must get in.
    for name, file in files.items():
        target = folder / name
        with file.open() as content, target.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        target.chmod(file.mode)


def _folders_of(files: FileSet) -> list[str]:
    return sorted({str(parent) for name in files for parent in PurePosixPath(name).parents} - {"."})


def python_sources(folder: Path) -> FileSet:
    return {path.relative_to(folder).as_posix(): File(path) for path in folder.rglob("*.py")}
