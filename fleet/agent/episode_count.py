"""Adds up the first so many episodes of a behaviour to begin.

The first to end would favour short ones, which with many agents are all over before a long one is.
"""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass
from typing import Any


@dataclass
class _Episode:
    reward: float = 0.0
    group_reward: float = 0.0
    length: int = 0


class EpisodeCount:
    def __init__(self, wanted: int) -> None:
        self._wanted = wanted
        self._begun = 0
        # By environment and agent. None for an episode that does not count.
        self._going: dict[tuple[int, object], _Episode | None] = {}
        self._ended: list[_Episode] = []

    @property
    def is_done(self) -> bool:
        return len(self._ended) >= self._wanted

    def note(self, env: int, agent: object, reward: float, group_reward: float, done: bool) -> None:
        """An episode's first step follows no action, so its reward is left out."""
        key = env, agent
        if key not in self._going:
            if not done:
                self._going[key] = _Episode() if self._begun < self._wanted else None
                self._begun += self._begun < self._wanted
            return
        episode = self._going.pop(key) if done else self._going[key]
        if episode:
            episode.reward += reward
            episode.group_reward += group_reward
            episode.length += 1
            self._ended += [episode] if done else []

    def drop(self, env: int) -> None:
        """Its player was lost. Later episodes take the place of those that were cut short."""
        for key in [it for it in self._going if it[0] == env]:
            self._begun -= self._going.pop(key) is not None

    def summary(self) -> dict[str, Any]:
        rewards = [it.reward for it in self._ended]
        is_known = bool(rewards) and all(map(math.isfinite, rewards))
        return {
            "episodes": len(rewards),
            "mean_reward": _mean(rewards),
            "std_reward": round(statistics.pstdev(rewards), 4) if is_known else None,
            "mean_length": _mean([it.length for it in self._ended]),
            "mean_group_reward": _mean([it.group_reward for it in self._ended]),
        }


def _mean(values: list[float]) -> float | None:
    mean = sum(values) / len(values) if values else math.nan
    return round(mean, 4) if math.isfinite(mean) else None
