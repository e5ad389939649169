"""Named sets of files, which can be hashed, packed or written out."""

import hashlib
import io
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from fleet.agent.spans import digest_of_stream
from fleet.common.errors import InputError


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

    @contextmanager
    def checked(self) -> Iterator["_CheckedReader"]:
        """Opens it for a full copy. Raises if the content differs from what was hashed before."""
        hashed_before = self.known_digest or vars(self).get("digest")
        with self.open() as stream:
            reader = _CheckedReader(self, stream)
            yield reader
            if stream.read(1) or hashed_before not in (None, reader.sha256.hexdigest()):
                raise _changed(self)

    def copy_to(self, target: Path) -> None:
        """Leaves no target if the copy fails."""
        with target.open("wb") as copy:
            try:
                with self.checked() as content:
                    shutil.copyfileobj(content, copy)
            except BaseException:
                copy.close()
                target.unlink()
                raise


class _CheckedReader:
    """Hashes what it reads, and gives exactly as many bytes as the file had when it was opened."""

    def __init__(self, file: File, stream: IO[bytes]) -> None:
        self.size = self._left = file.size
        self.sha256 = hashlib.sha256()
        self._file, self._stream = file, stream

    def read(self, length: int = -1, /) -> bytes:
        length = self._left if length < 0 else min(length, self._left)
        content = self._stream.read(length)
        if len(content) < length:
            raise _changed(self._file)
        self._left -= length
        self.sha256.update(content)
        return content


def _changed(file: File) -> InputError:
    if file.known_digest:
        return InputError(
            f"The stored file {file.source!s} does not match its checksum.",
            "Delete that file and try again, so that it is sent anew.",
        )
    return InputError(
        f"{file.source!s} changed while Fleet was copying it.",
        "Wait until Unity, or whatever else writes it, has finished, and try again.",
    )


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
            with file.checked() as content:
                entry.size, entry.mode = content.size, file.mode
                archive.addfile(entry, content)


def write_folder(files: FileSet, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in _folders_of(files):
        (folder / name).mkdir(exist_ok=True)
        (folder / name).chmod(0o755)  # Whatever the umask: a container's user must get in.
    for name, file in files.items():
        file.copy_to(folder / name)
        (folder / name).chmod(file.mode)


def _folders_of(files: FileSet) -> list[str]:
    return sorted({str(parent) for name in files for parent in PurePosixPath(name).parents} - {"."})


def python_sources(folder: Path) -> FileSet:
    return {path.relative_to(folder).as_posix(): File(path) for path in folder.rglob("*.py")}
