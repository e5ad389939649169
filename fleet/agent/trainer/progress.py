"""Tells the supervisor how far the training is."""

from __future__ import annotations

import math
import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from fleet.agent import wire
from fleet.agent.trainer.pace import Pace

_REPORT_SECONDS = 0.5
_EPISODES = 50
# Long enough to span a policy update, during which no step is counted.
_REPORTS_IN_RATE = 60


class Progress:
    def __init__(self, supervisor: str, pace: Pace) -> None:
        self._pace = pace
        self._supervisor = wire.connect(supervisor)
        self._due = 0.0
        self._first_rewards: dict[str, list[float]] = defaultdict(list)
        self._rewards: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_EPISODES))
        self._marks: dict[str, deque[tuple[float, int]]] = defaultdict(
            lambda: deque(maxlen=_REPORTS_IN_RATE)
        )

    def note_reward(self, category: str, reward: float) -> None:
        self._rewards[category].append(float(reward))
        if len(self._first_rewards[category]) < _EPISODES:
            self._first_rewards[category].append(float(reward))

    def report(self, trainers: dict[str, Any], *, last: bool = False) -> None:
        if trainers and (last or time.monotonic() >= self._due):
            self._due = time.monotonic() + _REPORT_SECONDS
            behaviors = [self._describe(name, trainer) for name, trainer in trainers.items()]
            self._send("progress", training={"behaviors": behaviors, "pace": self._pace.summary()})

    def event(self, name: str, **facts: Any) -> None:
        self._send("event", name=name, facts=facts)

    def _send(self, kind: str, **fields: Any) -> None:
        with suppress(OSError):
            self._supervisor.sendall(wire.encode(kind, **fields))

    def _describe(self, name: str, trainer: Any) -> dict[str, Any]:
        step, goal = int(trainer.get_step), int(trainer.get_max_steps)
        marks = self._marks[name]
        marks.append((time.monotonic(), step))
        seconds, steps = marks[-1][0] - marks[0][0], step - marks[0][1]
        rate = steps / seconds if steps > 0 else None
        category = trainer.stats_reporter.category
        return {
            "name": name,
            "step": step,
            "max_steps": goal,
            "steps_per_second": rate and round(rate, 1),
            "eta_seconds": rate and round(max(0, goal - step) / rate),
            "reward": _mean(list(self._rewards[category])),
            "first_reward": _mean(self._first_rewards[category]),
            "elo": _mean([trainer.current_elo] if hasattr(trainer, "current_elo") else []),
        }


def _mean(values: list[float]) -> float | None:
    mean = sum(values) / len(values) if values else math.nan
    return round(mean, 4) if math.isfinite(mean) else None
