"""Notices a trainer or a worker that makes no progress, and behaviours that take no steps."""

from __future__ import annotations

import time
from typing import Any, Dict, Tuple

from fleet.agent.heartbeats import TRAINER
from fleet.agent.job import DISK_FULL
from fleet.agent.scores import aged
from fleet.agent.supervisor.attempt import Shared
from fleet.agent.supervisor.trainer_process import TrainerProcess

# On a full disk, TensorBoard's writer dies, and older ones then block the trainer for ever.
_FULL_DISK_SECONDS = 15
# For each key, its last value and when that was first seen.
_Seen = Dict[object, Tuple[object, float]]


class Watchdog:
    def __init__(self, run: Shared) -> None:
        self._run = run
        self._steps: _Seen = {}
        self._beats: _Seen = {}

    def forgive_silence(self) -> None:
        """For a new trainer, and after the whole machine was paused."""
        self._beats.clear()

    def with_idle_times(self, behaviors: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [aged(it, _unchanged_for(self._steps, it["name"], it["step"])) for it in behaviors]

    def end_what_hangs(
        self, trainer: TrainerProcess, behaviors: list[dict[str, Any]]
    ) -> str | None:
        """Returns what hung, if anything did. If it was a worker, the trainer lives to save."""
        run, limit = self._run, self._run.job.trainer_timeout
        if run.failure and run.failure.cause == DISK_FULL:
            limit = _FULL_DISK_SECONDS
        if limit is None:
            return None
        rows: list[tuple[int, object]] = list(trainer.heartbeats.read())
        if run.job.command:  # Of the user's own trainer, only the steps are known.
            rows = [(0, [it["step"] for it in behaviors])]
        for row, (pid, count) in enumerate(rows):
            if _unchanged_for(self._beats, row, (pid, count)) > limit and (pid or row == TRAINER):
                trainer.abort(worker=pid)
                self.forgive_silence()
                who = "" if row == TRAINER else f"had a worker (of environment {row - 1}) that "
                stacks = "its stacks are in fleet/trainer.log"
                return f"{who}made no progress for {limit:g} s ({stacks})"
        return None


def _unchanged_for(seen: _Seen, key: object, value: object) -> float:
    """In seconds."""
    if key not in seen or seen[key][0] != value:
        seen[key] = value, time.monotonic()
    return time.monotonic() - seen[key][1]
