"""Measures how long a player has kept the trainer waiting."""

from __future__ import annotations

import time

# A longer gap between two looks means that the warden was held up too, as by a laptop's sleep.
_LONGEST_LOOK = 1.0


class Silence:
    def __init__(self) -> None:
        self._looked = time.monotonic()
        self._seconds = 0.0

    def measure(self, silent_since: float | None, *, in_all: bool) -> float:
        """Since the player's last message, or since its start. The trainer's turns never count."""
        time_now = time.monotonic()
        passed, self._looked = min(time_now - self._looked, _LONGEST_LOOK), time_now
        turn = 0.0 if silent_since is None else time_now - silent_since
        self._seconds += min(passed, turn)
        if not in_all:
            self._seconds = min(self._seconds, turn)
        return self._seconds
