"""Each behaviour's rewards and speed, as progress.json has them."""

from __future__ import annotations

import math
import time
from collections import defaultdict, deque
from collections.abc import Collection
from typing import Any

EPISODES = 50
# Long enough to span a policy update, during which no step is counted.
_REPORTS_IN_RATE = 60
# A behaviour whose last step is older than this has no speed and no ETA.
RECENT_SECONDS = 10


class Scores:
    def __init__(self) -> None:
        self._first_rewards: dict[str, list[float]] = defaultdict(list)
        self._rewards: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=EPISODES))
        self._group_rewards: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=EPISODES))
        self._marks: dict[str, deque[tuple[float, int]]] = defaultdict(
            lambda: deque(maxlen=_REPORTS_IN_RATE)
        )

    def note_reward(self, category: str, reward: float) -> None:
        self._rewards[category].append(float(reward))
        if len(self._first_rewards[category]) < EPISODES:
            self._first_rewards[category].append(float(reward))

    def note_group_reward(self, category: str, reward: float) -> None:
        self._group_rewards[category].append(float(reward))

    def describe(
        self, name: str, category: str, step: int, goal: int | None, elo: float | None = None
    ) -> dict[str, Any]:
        marks = self._marks[name]
        marks.append((time.monotonic(), step))
        seconds, steps = marks[-1][0] - marks[0][0], step - marks[0][1]
        rate = steps / seconds if steps > 0 else None
        return {
            "name": name,
            "step": step,
            "max_steps": goal,
            "steps_per_second": rate and round(rate, 1),
            "eta_seconds": None if goal is None else rate and round(max(0, goal - step) / rate),
            "reward": _mean(self._rewards[category]),
            "group_reward": _mean(self._group_rewards[category]),
            "episodes": len(self._rewards[category]),
            "first_reward": _mean(self._first_rewards[category]),
            "elo": _mean([] if elo is None else [elo]),
        }


class EarlierRewards:
    """Until a new trainer has a full set of episodes, the last trainer's make up the rest."""

    def __init__(self, behaviors: list[dict[str, Any]]) -> None:
        self._earlier = {it["name"]: it for it in behaviors}

    def added_to(self, behavior: dict[str, Any]) -> dict[str, Any]:
        share = behavior.get("episodes", EPISODES) / EPISODES
        if share >= 1:
            self._earlier[behavior["name"]] = behavior
            return behavior
        earlier, blended = self._earlier.get(behavior["name"], {}), dict(behavior)
        for key in ("reward", "group_reward"):
            if earlier.get(key) is not None and (not share or behavior.get(key) is not None):
                blended[key] = round(
                    share * (behavior.get(key) or 0) + (1 - share) * earlier[key], 4
                )
        return blended


def whole_reward(behavior: dict[str, Any]) -> float | None:
    """With its group's, which under POCA may be all that the agents earn."""
    own, shared = behavior.get("reward"), behavior.get("group_reward")
    return own if own is None or not shared else round(own + shared, 4)


def aged(behavior: dict[str, Any], seconds: float) -> dict[str, Any]:
    """The behaviour's entry after so many more seconds with no step."""
    idle = int(seconds + behavior.get("idle_seconds", 0))
    stale = {"steps_per_second": None, "eta_seconds": None} if idle >= RECENT_SECONDS else {}
    return {**behavior, "idle_seconds": idle, **stale}


def _mean(values: Collection[float]) -> float | None:
    mean = sum(values) / len(values) if values else math.nan
    return round(mean, 4) if math.isfinite(mean) else None
