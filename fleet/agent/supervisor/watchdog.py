"""Notices a trainer or a worker that makes no progress, and behaviours that take no steps."""

from __future__ import annotations

import time
from typing import Any

from fleet.agent.scores import aged


class Watchdog:
    """Remembers when each of several values last changed."""

    def __init__(self) -> None:
        self._seen: dict[object, tuple[object, float]] = {}

    def unchanged_for(self, key: object, value: object) -> float:
        """In seconds."""
        if key not in self._seen or self._seen[key][0] != value:
            self._seen[key] = value, time.monotonic()
        return time.monotonic() - self._seen[key][1]

    def forget(self) -> None:
        self._seen.clear()

    def with_idle_times(self, behaviors: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [aged(it, self.unchanged_for(it["name"], it["step"])) for it in behaviors]
