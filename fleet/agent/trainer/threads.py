"""Looks after trainers that have `threaded: true`."""

from __future__ import annotations

import os
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


class TrainerThreads:
    def __init__(self) -> None:
        self._updating: list[threading.Lock] = []
        # Lets `held` get its turn: a trainer's thread would otherwise retake its lock at once.
        self._gate = threading.Lock()

    def watch(self, trainer: Any) -> None:
        advance, updating = trainer.advance, threading.Lock()
        with self._gate:
            self._updating.append(updating)

        def watched_advance() -> None:
            with self._gate:
                updating.acquire()
            try:
                advance()
            except Exception:
                # ML-Agents would wait for ever on the queue that this thread empties.
                traceback.print_exc()
                os._exit(1)
            updating.release()

        trainer.advance = watched_advance

    @contextmanager
    def held(self) -> Iterator[None]:
        """Holds every trainer between two updates."""
        with self._gate, ExitStack() as locks:
            for updating in self._updating:
                locks.enter_context(updating)
            yield
