"""Unpacks a zip or a tar, as Windows, macOS or Linux made it, and trusts nothing in it."""

import lzma
import posixpath
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from fleet.builds.archive_links import copies_for_links
from fleet.builds.contents import DEEPEST, MOST_FILES
from fleet.common.errors import InputError
from fleet.common.text_files import decode

MOST_BYTES = 20 << 30
_STARTS = (b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b", b"\xfd7zXZ", b"BZh")
_UNSUPPORTED = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR"}
_UTF_8_FLAG = 0x800
_MACOS_METADATA = re.compile(r"(^|/)(__MACOSX(/|$)|\._[^/]*$)")
_DAMAGED = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    UnicodeError,
)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_folder: bool
    open: Callable[[], IO[bytes] | None]
    # A link's target, relative to the archive's root.
    link_to: str | None = None


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(262)
    if kind := _UNSUPPORTED.get(start[:4]):
        raise InputError(f"{path} is a {kind} archive.", "Unpack it, or make a zip or a tar.gz.")
    return start.startswith(_STARTS) or start[257:] == b"ustar"


def unpack(archive: Path, target: Path) -> None:
    links: dict[Path, Path] = {}
    room, total, count = shutil.disk_usage(target).free, 0, 0
    try:
        for count, member in enumerate(_members(archive)):
            path = _inside(target, member.name, archive)
            total += member.size
            _check_size(archive, count, total, room)
            if _MACOS_METADATA.search(member.name):
                continue
            if member.link_to is not None:
                links[path] = _inside(target, member.link_to, archive, member.name)
            else:
                _write(member, path)
        # A link becomes a copy, so nothing is ever written through one.
        copies = []
        for path, source in copies_for_links(target, links):
            _check_depth(archive, len(path.relative_to(target).parts))
            count, total = count + 1, total + (source.stat().st_size if source.is_file() else 0)
            _check_size(archive, count, total, room)
            copies.append((path, source))
        for path, source in copies:
            (path if source.is_dir() else path.parent).mkdir(parents=True, exist_ok=True)
            if source.is_file():
                shutil.copyfile(source, path)
    except (NotImplementedError, RuntimeError):
        raise InputError(
            f"{archive} is encrypted, or packed by a method that Fleet lacks.",
            "Unpack it yourself, and give --env the folder.",
        ) from None
    except (*_DAMAGED, OSError) as error:
        if getattr(error, "errno", None) and not isinstance(
            error, (FileExistsError, NotADirectoryError, IsADirectoryError)
        ):
            raise
        raise InputError(
            f"{archive} is damaged or cut short: {str(error).splitlines()[0]}.",
            "Copy or pack it again.",
        ) from None


def _check_size(archive: Path, count: int, total: int, room: int) -> None:
    if count >= MOST_FILES or total > MOST_BYTES:
        raise InputError(
            f"{archive} unpacks past the limit of {MOST_FILES:,} files or {MOST_BYTES >> 30} GiB.",
            "If it is the right one, unpack it yourself, and give --env the folder.",
        )
    if total > room:
        raise InputError(
            f"{archive} unpacks to more than the {room / 1e9:.1f} GB that are free.",
            "Free some disk, or set FLEET_CACHE_DIR to a folder on another.",
        )


def _inside(target: Path, name: str, archive: Path, link: str | None = None) -> Path:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or ".." in parts or re.search(r"(^|/)[A-Za-z]:|\0", name):
        raise InputError(
            f"{archive} has an entry that escapes its folder: {(link or name)[:200]!r}.",
            "Nothing was written for it. Pack the build again, from its own folder.",
        )
    _check_depth(archive, len(parts))
    return target.joinpath(*parts)


def _check_depth(archive: Path, levels: int) -> None:
    if levels > DEEPEST:
        raise InputError(f"{archive} passes the limit of {DEEPEST} levels.", "Check what it is.")


def _write(member: _Member, path: Path) -> None:
    (path if member.is_folder else path.parent).mkdir(parents=True, exist_ok=True)
    if not member.is_folder and (content := member.open()):
        with content, path.open("wb") as file:
            shutil.copyfileobj(content, file, 1 << 20)


def _members(archive: Path) -> Iterator[_Member]:
    with archive.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    return _zip_members(archive) if is_zip else _tar_members(archive)


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as packed:
        entries = packed.infolist()
        # A zip lists its sizes, so too large a one is refused before anything is written.
        _check_size(archive, len(entries) - 1, sum(it.file_size for it in entries), MOST_BYTES)
        for entry in entries:
            name, link_to = entry.filename.replace("\\", "/"), None
            if not entry.flag_bits & _UTF_8_FLAG:  # macOS writes UTF-8 without saying so.
                with suppress(UnicodeEncodeError):  # zipfile already found its Unicode name.
                    name = str(decode(name.encode("cp437"), "utf_8", "cp437"))
            if stat.S_ISLNK(entry.external_attr >> 16):
                with packed.open(entry) as link:
                    link_to = _resolved(name, link.read(4096).decode())
            opener = partial(packed.open, entry)
            yield _Member(name, entry.file_size, name.endswith("/"), opener, link_to)


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as packed:
        for entry in packed:
            name = entry.name.replace("\\", "/")
            link_to = entry.linkname if entry.islnk() else None
            if entry.issym():
                link_to = _resolved(name, entry.linkname)
            if entry.isfile() or entry.isdir() or link_to is not None:
                opener = partial(packed.extractfile, entry)
                yield _Member(name, entry.size, entry.isdir(), opener, link_to)


def _resolved(link: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target.replace("\\", "/")))
