"""Decides whether and when an environment gets a new player."""

from __future__ import annotations

from fleet.agent.job import Job

MOST_FAILED_STARTS = 3
_LONGEST_DELAY = 4.0


class Restarts:
    """One environment's losses."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.count = 0
        self._recent: list[float] = []
        self._failed_starts = 0

    def note_running(self) -> None:
        self._failed_starts = 0

    def refusal(self, time: float, *, started_up: bool) -> str | None:
        """Counts a loss. Returns the limit that forbids a restart, if one does."""
        job = self._job
        period = job.restarts_rate_limit_period_s
        self._recent = [then for then in self._recent if then > time - period]
        self._failed_starts += not started_up
        if self._failed_starts >= MOST_FAILED_STARTS:
            return f"It failed to start {MOST_FAILED_STARTS} times in a row."
        if job.max_lifetime_restarts != -1 and self.count >= job.max_lifetime_restarts:
            return f"It has used its {self.count} restarts (--max-lifetime-restarts)."
        if job.restarts_rate_limit_n != -1 and len(self._recent) >= job.restarts_rate_limit_n:
            return (
                f"It was already restarted {len(self._recent)} times within {period} s "
                "(--restarts-rate-limit-n)."
            )
        self.count += 1
        self._recent.append(time)
        return None

    @property
    def delay(self) -> float:
        """None for a lone loss, then doubling."""
        earlier = min(len(self._recent) - 1, 8)
        return min(0.25 * 2.0**earlier, _LONGEST_DELAY) if earlier > 0 else 0.0
