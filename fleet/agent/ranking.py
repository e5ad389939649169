"""Scores a behaviour's model by its recent episodes, and says which of two is the better."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

EPISODES = 100


class RecentEpisodes:
    def __init__(self) -> None:
        self.own: deque[float] = deque(maxlen=EPISODES)
        self.of_group: deque[float] = deque(maxlen=EPISODES)

    def score(self, elo: float | None) -> dict[str, Any] | None:
        """A group's reward counts too, since under POCA it may be the only one."""
        if not self.own:
            return None
        reward = sum(sum(it) / len(it) for it in (self.own, self.of_group) if it)
        by, value = ("reward", reward) if elo is None else ("elo", float(elo))
        score = {"by": by, "score": round(value, 4), "episodes": len(self.own)}
        return score if math.isfinite(value) else None


def is_better(new: dict[str, Any], best: dict[str, Any] | None) -> bool:
    """A later lesson beats an earlier one. A score from too few episodes stands only for now."""
    if best is None:
        return True
    ours, theirs = (sum(it["lessons"].values()) for it in (new, best))
    if ours != theirs:
        return bool(ours > theirs)
    if best["episodes"] < EPISODES or best["by"] != new["by"]:
        return True
    return bool(new["episodes"] >= EPISODES and new["score"] > best["score"])
