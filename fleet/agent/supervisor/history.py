"""Writes history.jsonl, from which the report draws its plots."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import append_json, now

# The gap between lines grows with the run's age, so a month takes only a few thousand lines.
_LINES_PER_AGE = 500
_SHORTEST_GAP = 2.0
_OF_USAGE = ("cpus", "memory", "gpu_percent")


class History:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._began = self._noted = time.monotonic()

    def note(self, training: dict[str, Any], *, last: bool) -> None:
        time_now = time.monotonic()
        gap = max(_SHORTEST_GAP, (time_now - self._began) / _LINES_PER_AGE)
        if last or time_now - self._noted >= gap:
            self._noted = time_now
            usage = {} if last else training.get("usage", {})
            shared = {key: usage[key] for key in _OF_USAGE if usage.get(key) is not None}
            if training.get("lessons"):
                shared["lessons"] = {it["parameter"]: it["number"] for it in training["lessons"]}
            for behavior in training.get("behaviors", []):
                facts = {key: behavior.get(key) for key in ("name", "step", "reward", "elo")}
                if behavior.get("group_reward"):
                    facts["group_reward"] = behavior["group_reward"]
                append_json(self._path, {"time": now(), **facts, **shared})
