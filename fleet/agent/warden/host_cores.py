"""Looks for a core that the host's `core_pattern` sent out of the player's folder."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import zstandard

from fleet.agent.job import SYSTEMD_CORES

_PATTERN = Path("/proc/sys/kernel/core_pattern")
# systemd compresses and stores a core after the process has gone.
_STORING_SECONDS = 20.0


def fetch_systemd_core(
    target: Path,
    since: float,
    pid: int,
    pattern_file: Path = _PATTERN,
    store: Path = Path(SYSTEMD_CORES),
) -> str | None:
    """Returns None if it unpacked one to the target, and otherwise why there is no core."""
    pattern = ""
    with suppress(OSError):
        pattern = pattern_file.read_text().strip()
    if not pattern.startswith(("|", "/", "@")):
        return (
            "the kernel wrote none: the disk is short, cores are off, or the player left its folder"
        )
    handler = pattern.lstrip("|@").split()[0]
    deadline = time.monotonic() + (_STORING_SECONDS if "systemd-coredump" in handler else 0)
    while time.monotonic() < deadline:
        for path in _own_cores(store, since, pid):
            with suppress(OSError, zstandard.ZstdError), path.open("rb") as packed:
                with target.open("wb") as core:
                    zstandard.ZstdDecompressor().copy_stream(packed, core)
                return None
        time.sleep(0.25)
    return (
        f"the host's kernel.core_pattern sends cores to {handler}; "
        "`fleet provision --core-pattern on` changes that"
    )


def _own_cores(store: Path, since: float, pid: int) -> Iterator[Path]:
    """systemd lets a crashed process's user read its core, and notes the process on the file."""
    # In a container, process ids are not the host's, but the host name is this container's alone.
    in_container = os.path.isdir("/opt/fleet/build")
    note, ours = ("hostname", socket.gethostname()) if in_container else ("pid", str(pid))
    for path in sorted(store.glob("core.*.zst")):
        with suppress(OSError):
            is_new = path.stat().st_mtime >= since
            if is_new and os.getxattr(path, f"user.coredump.{note}") == ours.encode():
                yield path
