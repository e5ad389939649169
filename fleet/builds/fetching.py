"""Turns whatever the user gave as a build into a player on this machine's disk."""

import hashlib
import os
from pathlib import Path

from fleet.agent.scratch import remove_tree
from fleet.builds.archives import is_archive, unpack
from fleet.builds.downloads import download
from fleet.builds.locating import Player, find_player
from fleet.common.errors import InputError
from fleet.common.file_lock import locked
from fleet.common.locations import cache_dir
from fleet.common.progress import Reporter
from fleet.common.urls import is_url, without_secrets


def fetch_player(given: str, choice: str | None, reporter: Reporter) -> Player:
    """What is downloaded or unpacked goes to the cache, and is used again while it is the same."""
    path = Path(os.path.expanduser(given)).absolute()
    if not is_url(given) and not (os.path.isfile(path) and is_archive(path)):
        return find_player(given, choice)
    source = given if is_url(given) else str(path)
    folder = cache_dir() / "builds" / hashlib.sha256(ascii(source).encode()).hexdigest()[:16]
    shown = without_secrets(source)
    with locked(shown, reporter):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)  # For `fleet prune`.
        try:
            if is_url(given):
                if given.lower().startswith("http:"):
                    reporter.warn(f"{shown} is not https, so anyone on the way could change it.")
                path = download(given, folder, reporter)
                if not is_archive(path):
                    raise InputError(f"{shown} is not a zip or a tar.", "Pack the whole build.")
            unpacked = _unpacked(path, folder, reporter)
            return find_player(str(unpacked), choice)
        except InputError as error:  # Show the user's path, not the cache's.
            cause = error.cause.replace(str(folder / "files"), shown).replace(str(path), shown)
            raise InputError(cause, error.fix) from None


def _unpacked(archive: Path, folder: Path, reporter: Reporter) -> Path:
    version, files, mark = _version_of(archive), folder / "files", folder / "unpacked"
    if not (files.is_dir() and mark.exists() and mark.read_text() == version):
        mark.unlink(missing_ok=True)
        remove_tree(files)
        files.mkdir()
        try:
            with reporter.step("Unpacking the build"):
                unpack(archive, files)
            if _version_of(archive) != version:
                raise InputError(
                    f"{archive} changed while Fleet was unpacking it.",
                    "Wait until whatever writes it has finished, and try again.",
                )
        except BaseException:
            remove_tree(files)
            raise
        mark.write_text(version)
    return files


def _version_of(archive: Path) -> str:
    status = archive.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
