"""Measures how long a player has kept the trainer waiting."""

from __future__ import annotations

import time

# A longer gap between two polls means that the warden was suspended too, as by a laptop's sleep.
_LONGEST_GAP = 1.0


class Silence:
    def __init__(self) -> None:
        self._polled = time.monotonic()
        self._seconds = 0.0

    def measure(self, silent_since: float | None, *, in_all: bool) -> float:
        """Seconds of silence since the last message, or `in_all`. Trainer time is left out."""
        time_now = time.monotonic()
        passed, self._polled = min(time_now - self._polled, _LONGEST_GAP), time_now
        turn = 0.0 if silent_since is None else time_now - silent_since
        self._seconds += min(passed, turn)
        if not in_all:
            self._seconds = min(self._seconds, turn)
        return self._seconds
