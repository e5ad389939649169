"""A scene as one episode of many agents, which lasts until each has ended its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fleet.envs.pooled import PooledEnvironment
from fleet.envs.seats import Seats
from fleet.envs.spaces import action_space, observation_space


class Episodes:
    def __init__(self, env: PooledEnvironment, *, together: bool) -> None:
        """With `together`, each step waits for all agents, not only those that want a decision."""
        self._seats, self._together = Seats(env), together
        self.everyone = list(self._seats.behaviors)
        self.observation_spaces = {
            it: observation_space(self._seats.spec(it)) for it in self.everyone
        }
        self.action_spaces = {it: action_space(self._seats.spec(it)) for it in self.everyone}
        # The last observation of each agent that is mid-episode.
        self.live: dict[str, Any] = {}
        self._ended: set[str] = set()
        self._steps = 0

    def reset(self, seed: int | None) -> tuple[dict[str, Any], dict[str, Any]]:
        turns = self._seats.reset(self.everyone, seed, together=self._together)
        self.live = {it: turns[it].observation for it in self.everyone if it in turns}
        self._ended, self._steps = set(), 0
        return dict(self.live), {seat: turn.info for seat, turn in turns.items()}

    def step(self, actions: Mapping[str, Any], most_steps: int | None) -> tuple[Any, ...]:
        if not self.live:
            return {}, {}, {}, {}, {}
        playing = {it for it in self.everyone if it not in self._ended}
        actions = {seat: it for seat, it in actions.items() if seat in playing}
        turns = self._seats.step(actions, playing, together=self._together, renew=False)
        seen = {
            seat: it.last_observation if it.ended else it.observation for seat, it in turns.items()
        }
        self.live.update(seen)
        self._steps += 1
        is_cut = most_steps is not None and self._steps >= most_steps
        seen = dict(self.live) if is_cut else seen
        terminated = {it: it in turns and turns[it].terminated for it in seen}
        truncated = {it: not terminated[it] and (is_cut or turns[it].truncated) for it in seen}
        self._ended.update(it for it in seen if terminated[it] or truncated[it])
        self.live = {seat: it for seat, it in self.live.items() if seat not in self._ended}
        rewards = {it: turns[it].reward if it in turns else 0.0 for it in seen}
        infos = {it: turns[it].info if it in turns else {} for it in seen}
        return seen, rewards, terminated, truncated, infos

    def close(self) -> None:
        self._seats.env.close()
