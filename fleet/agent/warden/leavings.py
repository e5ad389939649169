"""Sends what a player left in its folders: a crash dump, and the files that the game wrote."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Callable

import zstandard

from fleet.agent.run_folder import CORE

Append = Callable[[str, bytes], None]

MOST_GAME_FILES = 1000
_CHUNK = 1 << 20
_ELF_CORE_TYPE = b"\x04\x00"


def send_core(core: Path, append: Append) -> None:
    with core.open("rb") as file:
        for chunk in zstandard.ZstdCompressor(level=3).read_to_iter(file, write_size=_CHUNK):
            append(CORE, chunk)


def send_file(path: Path, name: str, append: Append) -> None:
    with path.open("rb") as file:
        for _ in range(0, max(path.stat().st_size, 1), _CHUNK):
            append(name, file.read(_CHUNK))


class Leavings:
    def __init__(self, written: Iterable[tuple[str, Path]]) -> None:
        self._cores: list[tuple[int, Path]] = []
        self._files: list[tuple[int, str, Path]] = []
        for name, path in written:
            # By content, since the host's core_pattern chooses the name.
            with suppress(OSError), path.open("rb") as file:
                start, status = file.read(18), path.stat()
                if start[:4] == b"\x7fELF" and start[16:] == _ELF_CORE_TYPE:
                    self._cores.append((status.st_mtime_ns, path))
                else:
                    self._files.append((status.st_size, name, path))

    @property
    def core(self) -> Path | None:
        # The first is the cause. Later ones are wrappers that passed the signal on.
        return min(self._cores)[1] if self._cores else None

    def send_files(self, append: Append, room: int) -> int:
        """Sends whole files, smallest first, and returns how many did not fit."""
        sent = 0
        for size, name, path in sorted(self._files)[:MOST_GAME_FILES]:
            if size > room:
                break
            send_file(path, f"files/{name}", append)
            room -= size
            sent += 1
        return len(self._files) - sent
