"""One environment, with PettingZoo's parallel API."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pettingzoo

from fleet import envs
from fleet.envs.episodes import Episodes
from fleet.envs.pooled import PooledEnvironment


class ParallelEnv(pettingzoo.ParallelEnv):  # type: ignore[misc]
    def __init__(self, env: PooledEnvironment | None = None, max_cycles: int | None = None) -> None:
        """Takes a free environment, unless it is given one from `envs.connect`."""
        self.metadata, self.render_mode = {"name": "fleet_v0", "render_modes": []}, None
        self.max_cycles = max_cycles
        self._episodes = Episodes(env or envs.connect(), together=True)
        self.possible_agents = list(self._episodes.everyone)
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> Any:
        return self._episodes.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self._episodes.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> tuple[Any, Any]:
        first = self._episodes.reset(seed)
        self.agents = list(self._episodes.live)
        return first

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, ...]:
        result = self._episodes.step(actions, self.max_cycles)
        self.agents = list(self._episodes.live)
        return result

    def close(self) -> None:
        self._episodes.close()
