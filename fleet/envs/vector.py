"""Every agent of several environments, as one Gymnasium vector environment."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from fleet import envs
from fleet.envs.pooled import PooledEnvironment
from fleet.envs.seats import Seats, Turn
from fleet.envs.spaces import action_space, observation_space


class VectorEnv(gymnasium.vector.VectorEnv):  # type: ignore[misc]
    def __init__(
        self, environments: Sequence[PooledEnvironment] | None = None, behavior: str | None = None
    ) -> None:
        """Takes all of the run's environments, unless it is given some from `envs.connect`."""
        self.metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
        count = len(environments) if environments else envs.count()
        # So that the players start, and step, at the same time.
        self._threads = ThreadPoolExecutor(count)
        given: Sequence[PooledEnvironment | None] = environments or [None for _ in range(count)]
        scenes = self._threads.map(lambda it: Seats(it or envs.connect()), given)
        self._scenes = sorted(scenes, key=lambda it: it.env.number)
        self._seats = [_seats_of(scene, behavior) for scene in self._scenes]
        specs = [scene.spec(it) for scene, own in zip(self._scenes, self._seats) for it in own]
        kinds = [(observation_space(spec), action_space(spec)) for spec in specs]
        if not kinds or any(kind != kinds[0] for kind in kinds):
            names = ", ".join(sorted(set(self._scenes[0].behaviors.values())))
            self.close_extras()
            raise ValueError(
                f"Give VectorEnv one of the scene's behaviours as `behavior`: {names}."
            )
        self.num_envs = len(specs)
        self.single_observation_space, self.single_action_space = kinds[0]
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if options and "reset_mask" in options:
            raise ValueError("A scene's agents cannot be reset one by one.")
        super().reset(seed=seed)

        def reset_one(at: int) -> dict[str, Turn]:
            own = None if seed is None else seed + at
            return self._scenes[at].reset(self._seats[at], own, together=True)

        turns = self._of_each(reset_one)
        return self._observations(turns), self._infos(turns)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        each = list(iterate(self.action_space, actions))
        if len(each) != self.num_envs:
            raise ValueError(f"There are {self.num_envs} agents, and {len(each)} actions.")
        left = iter(each)
        own = [{seat: next(left) for seat in seats} for seats in self._seats]
        turns = self._of_each(
            lambda at: self._scenes[at].step(own[at], own[at], together=True, renew=True)
        )
        return (
            self._observations(turns),
            np.array([it.reward for it in turns]),
            np.array([it.terminated for it in turns]),
            np.array([it.truncated for it in turns]),
            self._infos(turns),
        )

    def close_extras(self, **_: object) -> None:
        for scene in self._scenes:
            scene.env.close()
        self._threads.shutdown(wait=False)

    def _of_each(self, work: Any) -> list[Turn]:
        found = self._threads.map(work, range(len(self._scenes)))
        return [turns[seat] for turns, seats in zip(found, self._seats) for seat in seats]

    def _observations(self, turns: list[Turn]) -> Any:
        space = self.single_observation_space
        batch = create_empty_array(space, self.num_envs)
        return concatenate(space, [it.observation for it in turns], batch)

    def _infos(self, turns: list[Turn]) -> dict[str, Any]:
        infos: dict[str, Any] = {}
        for index, turn in enumerate(turns):
            final = {"final_obs": turn.last_observation, "final_info": {}} if turn.ended else {}
            infos = self._add_info(infos, {**turn.info, **final}, index)
        return infos


def _seats_of(scene: Seats, behavior: str | None) -> list[str]:
    """A behaviour's name may be given with or without its team."""
    seats = scene.behaviors.items()
    return [seat for seat, it in seats if behavior in (None, it, it.partition("?")[0])]
