"""Measures where the time of a step goes: to the trainer, the players or the link."""

from __future__ import annotations

import mmap
import time

# The first steps of a player or a trainer are slow, and tell nothing of the rest.
_WARM_UP_STEPS = 10
# Trainer work that takes longer than this, such as a save, counts as updating: players are idle.
_LONG_SECONDS = 0.1
# What each worker adds up, after its count of steps.
_SUMS = ("player_ms", "player_cpu_ms", "link_ms", "worker_ms")
_ROW = 1 + len(_SUMS)


class Pace:
    def __init__(self, num_envs: int) -> None:
        """Made before the workers fork, so that they write to memory that the trainer reads."""
        self._rows = memoryview(mmap.mmap(-1, 8 * _ROW * num_envs)).cast("d")
        # The experience that one environment's agents can hold back, in update buffers.
        self.buffers_per_env = 0.0
        self._turns = 0
        self._since = self._cpu_since = 0.0
        self._waiting = self._stepping = self._updating = 0.0
        self._steps_before = self._updated_this_turn = 0.0

    def note_step(self, env: int, *seconds: float) -> None:
        """Called in a worker, with one value for each name in _SUMS."""
        self._rows[env * _ROW] += 1
        for index, value in enumerate(seconds, env * _ROW + 1):
            self._rows[index] += value

    def note_update(self, seconds: float) -> None:
        self._updated_this_turn += seconds

    def note_wait(self, began: float) -> None:
        """Called in the trainer, after it has waited for players since `began`."""
        time_now, self._turns = time.monotonic(), self._turns + 1
        if self._turns <= _WARM_UP_STEPS:
            self._cpu_since, self._steps_before = time.process_time(), self._total(0)
        else:
            self._waiting += time_now - began
            worked = began - self._since
            updated = worked if worked > _LONG_SECONDS else self._updated_this_turn
            self._updating += updated
            self._stepping += worked - updated
        self._since, self._updated_this_turn = time_now, 0.0

    def summary(self) -> dict[str, float] | None:
        """Times are for one step of one player, with all its agents."""
        steps = self._total(0) - self._steps_before
        if self._turns <= _WARM_UP_STEPS or steps <= 0:
            return None
        trainers = {
            "waiting_ms": self._waiting,
            "trainer_ms": self._stepping,
            "update_ms": self._updating,
            "trainer_cpu_ms": time.process_time() - self._cpu_since,
        }
        each = {name: seconds / steps for name, seconds in trainers.items()}
        each.update({name: self._total(at) / self._total(0) for at, name in enumerate(_SUMS, 1)})
        return {
            "seconds": round(self._waiting + self._stepping + self._updating, 1),
            "buffers_per_env": round(self.buffers_per_env, 4),
            **{name: round(1000 * seconds, 3) for name, seconds in each.items()},
        }

    def _total(self, column: int) -> float:
        return float(sum(self._rows[column::_ROW]))
