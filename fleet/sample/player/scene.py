"""The agents of the scene: who decides when, and what each earns."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import Callable, NamedTuple

from .ball import EPISODE_STEPS, Platform

BEHAVIOR = "BallBalance"
_STAGGERED_PHASES = 3


class Agent:
    def __init__(self, number: int, team: int, group: int, rng: random.Random) -> None:
        self.id = number
        self.group = group
        self.behavior = f"{BEHAVIOR}?team={team}"
        self.platform = Platform(rng)
        self.push: Sequence[float] = (0.0, 0.0)


class Report(NamedTuple):
    """To be read at once: after a last report, the agent's platform starts over."""

    agent: Agent
    reward: float = 0.0
    done: bool = False
    timed_out: bool = False


class Scene:
    def __init__(
        self,
        agents: int,
        teams: int,
        groups: bool,
        staggered: bool,
        seed: int,
        gravity: Callable[[], float],
    ) -> None:
        rng = random.Random(seed)
        # A match is one agent or group, or two opponents. Their episodes end together.
        size = teams * (2 if groups else 1)
        self._matches = [
            [
                Agent(first + it, it % teams, first + it % teams + 1 if groups else 0, rng)
                for it in range(size)
            ]
            for first in range(0, agents, size)
        ]
        self._phases = min(_STAGGERED_PHASES, len(self._matches)) if staggered else 1
        self._gravity = gravity
        self._teams = teams
        self._tick = 0

    def reset(self) -> Iterator[Report]:
        self._tick = 0
        for match in self._matches:
            yield from self._begin(match)

    def step(self) -> Iterator[Report]:
        self._tick += 1
        gravity = self._gravity()
        for match in self._matches[self._tick % self._phases :: self._phases]:
            for agent in match:
                agent.platform.advance(agent.push, gravity)
            dropped = any(agent.platform.dropped for agent in match)
            timed_out = not dropped and match[0].platform.steps >= EPISODE_STEPS
            for agent in match:
                alone = self._teams == 1
                reward = -1.0 if agent.platform.dropped else 0.1 if alone else float(dropped)
                yield Report(agent, reward, dropped or timed_out, timed_out)
            if dropped or timed_out:
                yield from self._begin(match)

    def _begin(self, match: list[Agent]) -> Iterator[Report]:
        for agent in match:
            agent.platform.begin_episode()
            yield Report(agent)
