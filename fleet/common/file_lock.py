"""A file lock, so that only one Fleet command at a time works on an image or a download."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import filelock

from fleet.common.errors import HostError
from fleet.common.locations import cache_dir
from fleet.common.progress import Reporter

_LONGEST_WAIT_SECONDS = 2 * 3600


@contextmanager
def locked(subject: str, reporter: Reporter) -> Iterator[None]:
    folder = cache_dir() / "turns"
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / hashlib.sha256(ascii(subject).encode()).hexdigest()[:16])
    try:
        lock.acquire(timeout=1)
    except filelock.Timeout:
        with reporter.step(f"Waiting for another Fleet command that works on {subject}"):
            try:
                lock.acquire(timeout=_LONGEST_WAIT_SECONDS)
            except filelock.Timeout:
                raise HostError(
                    f"Another Fleet command has been working on {subject} for two hours.",
                    "End that command, and try again.",
                ) from None
    try:
        yield
    finally:
        lock.release()
