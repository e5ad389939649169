"""Tells from the measured costs of a step what limits a run, without changing its mind often."""

from __future__ import annotations

from typing import Any, Mapping

# In milliseconds for one step of one player, as fleet/agent/trainer/pace.py gives them.
Pace = Mapping[str, float]

# How many update buffers of experience the agents may hold back before that costs samples.
MOST_BUFFERS_WAITING = 4
_LEAST_SECONDS = 3
_BUSY = 0.75
# A verdict stands until the costs are this far past the line that would end it.
_MARGIN = 1.15
# And until another has held for so long, or for as long as the trainer had run before it.
_SETTLING_SECONDS = 30


def local_cpus(about: Mapping[str, Any]) -> int | None:
    """From a run's record: its host's CPUs, unless the players are spread over several hosts."""
    is_spread = len(about.get("plan", {}).get("settings", {}).get("hosts", [])) > 1
    return None if is_spread else about.get("host", {}).get("cpus")


def verdict(pace: Pace | None, cpus: int | None, standing: str | None = None) -> str | None:
    """One of cpus, stepping, updating, link and waiting. A close call goes to the standing one."""
    if not pace or pace["seconds"] < _LEAST_SECONDS:
        return None
    # Players run only between updates.
    between = pace["trainer_ms"] + pace["waiting_ms"]
    cpu = pace["trainer_cpu_ms"] - pace["update_ms"] + pace["worker_ms"] + pace["player_cpu_ms"]
    # Each holds if all of its first numbers exceed its second ones. The first that holds wins.
    stepping = pace["trainer_ms"], _BUSY * between
    tests = {
        "cpus": [
            (cpu if cpus else 0, _BUSY * (cpus or 1) * between),
            (pace["player_cpu_ms"], pace["trainer_ms"]),
        ],
        "stepping": [stepping, (pace["trainer_ms"], pace["update_ms"])],
        "updating": [
            max(stepping, (pace["update_ms"], _BUSY * (between + pace["update_ms"])), key=_ratio)
        ],
        "link": [(pace["link_ms"], pace["player_ms"] + pace["worker_ms"])],
    }
    for name, pairs in tests.items():
        line = 1 / _MARGIN if name == standing else _MARGIN if standing else 1
        if min(map(_ratio, pairs)) > line:
            return name
    # The standing verdict is clearly over, so a close call decides.
    return verdict(pace, cpus) if standing in tests else "waiting"


def _ratio(pair: tuple[float, float]) -> float:
    return pair[0] / max(pair[1], 1e-9)


class SteadyVerdict:
    def __init__(self, cpus: int | None) -> None:
        self._cpus = cpus
        self._standing: str | None = None
        # The trainer's seconds when the standing verdict last held.
        self._held_at = 0.0

    def after(self, pace: Pace | None) -> str | None:
        found = verdict(pace, self._cpus, self._standing)
        if pace and found:
            # The seconds start again with a new trainer.
            self._held_at = min(self._held_at, pace["seconds"])
            has_settled = pace["seconds"] - self._held_at >= min(_SETTLING_SECONDS, self._held_at)
            if found == self._standing or has_settled:
                self._standing, self._held_at = found, pace["seconds"]
        return self._standing
