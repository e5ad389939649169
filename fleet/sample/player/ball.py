"""The task: tilt a platform so that a ball stays on it."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

EPISODE_STEPS = 100
_SECONDS_PER_STEP = 0.1
_HALF_WIDTH = 1.0
_STEEPEST = 0.35
_TILT_PER_STEP = 0.12


class Platform:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self.begin_episode()

    def begin_episode(self) -> None:
        self.tilt = [self._rng.uniform(-0.15, 0.15) for _ in range(2)]
        self.position = [self._rng.uniform(-0.4, 0.4) for _ in range(2)]
        self.speed = [0.0, 0.0]
        self.steps = 0

    def advance(self, push: Sequence[float], gravity: float) -> None:
        for axis in range(2):
            turned = self.tilt[axis] + _TILT_PER_STEP * max(-1.0, min(1.0, push[axis]))
            self.tilt[axis] = max(-_STEEPEST, min(_STEEPEST, turned))
            # A solid ball that rolls gains 5/7 of the speed of one that slides.
            self.speed[axis] += 5 / 7 * gravity * math.sin(self.tilt[axis]) * _SECONDS_PER_STEP
            self.position[axis] += self.speed[axis] * _SECONDS_PER_STEP
        self.steps += 1

    @property
    def dropped(self) -> bool:
        return max(map(abs, self.position)) > _HALF_WIDTH

    @property
    def observation(self) -> list[float]:
        return [*(tilt / _STEEPEST for tilt in self.tilt), *self.position, *self.speed]
