"""Decides whether and when a player, or the trainer, is started again."""

from __future__ import annotations

from fleet.agent.job import Job

MOST_FAILED_STARTS = 3
# A player that plays for less than this counts towards --crash-limit.
SHORT_LIFE = 10.0
_LONGEST_DELAY = 8.0


def back_off(losses_in_a_row: int) -> float:
    """Seconds to wait before a restart: none after one loss, then doubling."""
    delay = min(0.125 * 2.0 ** min(losses_in_a_row, 10), _LONGEST_DELAY)
    return delay if losses_in_a_row > 1 else 0.0


class Restarts:
    """One environment's losses."""

    def __init__(self, job: Job, count: int = 0) -> None:
        self._job = job
        self.count = count
        self._recent: list[float] = []
        self._failed_starts = self._short_lives = 0

    def refusal(self, time: float, played: float | None) -> str | None:
        """Counts a lost player. `played` is how many seconds it ran, or None if it never did.

        Returns the limit that forbids a restart, if one does.
        """
        job = self._job
        period = job.restarts_rate_limit_period_s
        self._recent = [then for then in self._recent if then > time - period]
        self._failed_starts = self._failed_starts + 1 if played is None else 0
        self._short_lives = self._short_lives + 1 if (played or 0) < SHORT_LIFE else 0
        if job.max_lifetime_restarts != -1 and self.count >= job.max_lifetime_restarts:
            return f"It has used its {self.count} restarts (--max-lifetime-restarts)."
        if job.restarts_rate_limit_n != -1 and len(self._recent) >= job.restarts_rate_limit_n:
            return (
                f"It was already restarted {len(self._recent)} times within {period} s "
                "(--restarts-rate-limit-n)."
            )
        if job.crash_limit and self._failed_starts >= MOST_FAILED_STARTS:
            return f"It failed to start {MOST_FAILED_STARTS} times in a row."
        if job.crash_limit and self._short_lives >= job.crash_limit:
            return (
                f"{self._short_lives} of its players in a row were lost within {SHORT_LIFE:g} s "
                "(--crash-limit)."
            )
        self.count += 1
        self._recent.append(time)
        return None

    @property
    def delay(self) -> float:
        return back_off(self._short_lives)
