"""Counts an environment's steps and rewards, for `fleet status` and the report."""

from __future__ import annotations

import time
from collections import Counter
from typing import Any, Callable

_SEND_SECONDS = 0.5
_MOST_EPISODES = 200


class Tally:
    def __init__(self, send: Callable[[dict[str, int], list[tuple[str, float]]], None]) -> None:
        self._send = send
        self._steps: Counter[str] = Counter()
        self._earned: dict[Any, float] = {}
        self._rewards: list[tuple[str, float]] = []
        self._due = 0.0

    def note(self, behavior: str, agent: object, reward: float, is_last: bool) -> None:
        name = behavior.partition("?")[0]
        earned = self._earned.pop((behavior, agent), 0.0) + reward
        if is_last:
            self._rewards.append((name, earned))
        else:
            self._steps[name] += 1
            self._earned[behavior, agent] = earned
        if time.monotonic() > self._due:
            self.send()

    def forget_episodes(self) -> None:
        self._earned.clear()

    def send(self) -> None:
        if self._steps or self._rewards:
            self._send(dict(self._steps), self._rewards[-_MOST_EPISODES:])
        self._steps, self._rewards, self._due = Counter(), [], time.monotonic() + _SEND_SECONDS
