"""The agents of the scene: who decides when, and what each earns."""

from __future__ import annotations

import argparse
import random
from collections.abc import Iterator, Sequence
from typing import Callable, NamedTuple

from .ball import EPISODE_STEPS, Platform

BEHAVIOR = "BallBalance"
_STAGGERED_PHASES = 3


class Agent:
    def __init__(self, number: int, name: str, team: int, group: int, rng: random.Random) -> None:
        self.id = number
        self.team = team
        self.group = group
        self.behavior = f"{name}?team={team}"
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
        self, options: argparse.Namespace, seed: int, gravity: Callable[[], float]
    ) -> None:
        rng, teams = random.Random(seed), options.teams
        # A match is one agent or group, or two opponents. Their episodes end together.
        size = teams * (2 if options.groups else 1)
        self._matches = []
        for number, first in enumerate(range(0, options.agents, size)):
            name = BEHAVIOR + ("2" if number % options.behaviors else "")
            groups = [first + team + 1 if options.groups else 0 for team in range(teams)]
            self._matches.append(
                [Agent(first + it, name, it % teams, groups[it % teams], rng) for it in range(size)]
            )
        self._phases = min(_STAGGERED_PHASES, len(self._matches)) if options.staggered else 1
        self._gravity = gravity
        self._teams = teams
        self._has_dropouts = options.dropouts
        self._tick = 0

    @property
    def platforms(self) -> list[Platform]:
        return [agent.platform for match in self._matches for agent in match]

    def reset(self) -> Iterator[Report]:
        self._tick = 0
        for match in self._matches:
            yield from self._begin(match)

    def step(self) -> Iterator[Report]:
        self._tick += 1
        gravity = self._gravity()
        for match in self._matches[self._tick % self._phases :: self._phases]:
            playing = [agent for agent in match if not agent.platform.dropped]
            for agent in playing:
                agent.platform.advance(agent.push, gravity)
            left = [agent for agent in playing if not agent.platform.dropped]
            lost = len(left) < len(playing)
            if self._has_dropouts:
                lost = len({agent.team for agent in left}) < self._teams
            timed_out = not lost and left[0].platform.steps >= EPISODE_STEPS
            for agent in playing:
                if agent in left:
                    reward = 0.1 if self._teams == 1 else float(lost)
                    yield Report(agent, reward, lost or timed_out, timed_out)
                else:
                    yield Report(agent, -1.0, done=True)
            if lost or timed_out:
                yield from self._begin(match)

    def _begin(self, match: list[Agent]) -> Iterator[Report]:
        for agent in match:
            agent.platform.begin_episode()
            yield Report(agent)
