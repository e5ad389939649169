"""Tells when a run has reached its --stop-after or its --stop-at-reward."""

from __future__ import annotations

from typing import Any

from fleet.agent.job import Job
from fleet.agent.scores import EPISODES, whole_reward


def goal_reached(job: Job, seconds: float, behaviors: list[dict[str, Any]]) -> str | None:
    """As a sentence. A reward counts only as the mean of a full set of episodes."""
    if job.stop_after is not None and seconds >= job.stop_after:
        return "It has had the time that --stop-after gave it."
    rewards = [whole_reward(it) if it.get("episodes", 0) >= EPISODES else None for it in behaviors]
    goal = job.stop_at_reward
    if goal is not None and rewards and all(it is not None and it >= goal for it in rewards):
        return f"It has reached the reward of {goal:g} that --stop-at-reward gave it."
    return None
