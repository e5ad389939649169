"""Tells the supervisor how far the training is."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from typing import Any

from fleet.agent import wire
from fleet.agent.scores import Scores
from fleet.agent.trainer.pace import Pace

_REPORT_SECONDS = 0.5


class Progress(Scores):
    def __init__(self, supervisor: str, pace: Pace, *, has_goal: bool) -> None:
        super().__init__()
        self.has_failed = False
        self._has_goal = has_goal
        self._sending = threading.Lock()
        self._pace = pace
        self._supervisor = wire.connect(supervisor)
        self._due = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def report(self, trainers: dict[str, Any], best: dict[str, Any], **more: Any) -> None:
        """`best` has each behaviour's best model. `more` goes into progress.json."""
        self._due = time.monotonic() + _REPORT_SECONDS
        behaviors = [
            {**self._describe(name, trainer), "best": best.get(name)}
            for name, trainer in trainers.items()
        ]
        training = {"behaviors": behaviors, "pace": self._pace.summary(), **more}
        self._send("progress", training=training)

    def event(self, name: str, **facts: Any) -> None:
        self._send("event", name=name, facts=facts)

    def fail(self, cause: str, fix: str, state: str = "failed") -> None:
        """Has the supervisor end the run with this cause."""
        self.has_failed = True
        self._send("failure", cause=cause, fix=fix, state=state)

    def _send(self, kind: str, **fields: Any) -> None:
        with self._sending, suppress(OSError):
            self._supervisor.sendall(wire.encode(kind, **fields))

    def _describe(self, name: str, trainer: Any) -> dict[str, Any]:
        step, goal = int(trainer.get_step), int(trainer.get_max_steps) if self._has_goal else None
        elo = getattr(trainer, "current_elo", None)
        return self.describe(name, trainer.stats_reporter.category, step, goal, elo)
