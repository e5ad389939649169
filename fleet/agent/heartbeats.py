"""Counters in a shared file, by which the trainer and its workers show that they make progress."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FILE = "heartbeats"
_BYTES_EACH = 16
TRAINER = 0


class Heartbeats:
    """Each process has a row with its id and its count. Row 0 is the trainer's."""

    def __init__(self, work: Path) -> None:
        with (work / _FILE).open("r+b") as file:
            self._cells = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        self._own = TRAINER

    @classmethod
    def create(cls, work: Path, workers: int) -> Heartbeats:
        """A new file, so that no process of an earlier trainer can write to it."""
        draft = work / f".{_FILE}"
        draft.write_bytes(bytes(_BYTES_EACH * (workers + 1)))
        draft.replace(work / _FILE)
        return cls(work)

    @contextmanager
    def as_worker(self, env: int) -> Iterator[None]:
        self._own = 2 * (env + 1)
        self._cells[self._own] = os.getpid()
        try:
            yield
        finally:
            self._cells[self._own] = 0

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        """Suspends the watch while the worker is in a blocking call and cannot send heartbeats."""
        pid, self._cells[self._own] = self._cells[self._own], 0
        try:
            yield
        finally:
            self._cells[self._own] = pid

    def beat(self) -> None:
        self._cells[self._own + 1] += 1

    def read(self) -> list[tuple[int, int]]:
        """Each row's process id and count. The id is 0 for a worker that is not to be watched."""
        return list(zip(self._cells[::2].tolist(), self._cells[1::2].tolist()))
