"""For `fleet eval`: counts the episodes of an inference, in one lesson."""

from __future__ import annotations

import mmap
from collections import defaultdict
from typing import Any

from mlagents.trainers.env_manager import EnvManager

from fleet.agent.episode_count import EpisodeCount
from fleet.agent.trainer.environment import LinkedEnvironment
from fleet.agent.trainer.lessons import hold_lessons


class Evaluation:
    def __init__(self, num_envs: int, episodes: int, lesson: int | None) -> None:
        """Made before the workers fork, so that they count their players where it can see."""
        self._lesson = lesson
        self._counts: dict[str, EpisodeCount] = defaultdict(lambda: EpisodeCount(episodes))
        self._players = memoryview(mmap.mmap(-1, 8 * num_envs)).cast("q")
        self._players_seen = [0] * num_envs
        LinkedEnvironment.players_so_far = self._players

    @property
    def is_done(self) -> bool:
        return bool(self._counts) and all(it.is_done for it in self._counts.values())

    def summary(self) -> list[dict[str, Any]]:
        return [{"name": name, **it.summary()} for name, it in sorted(self._counts.items())]

    def begin(self, controller: Any) -> None:
        hold_lessons(controller, self._lesson)
        process = EnvManager._process_step_infos

        def counting_process(manager: Any, steps: list[Any]) -> Any:
            for step in steps:
                self._note(step.worker_id, step.current_all_step_result)
            return process(manager, steps)

        EnvManager._process_step_infos = counting_process

    def _note(self, env: int, results: dict[str, Any]) -> None:
        if self._players[env] != self._players_seen[env]:
            self._players_seen[env] = self._players[env]
            for count in self._counts.values():
                count.drop(env)
        for team, (decisions, endings) in results.items():
            for batch, done in ((endings, True), (decisions, False)):
                shared = getattr(batch, "group_reward", [0] * len(batch))  # From 0.25.
                for agent, own, group in zip(batch.agent_id, batch.reward, shared):
                    count = self._counts[team.partition("?")[0]]
                    count.note(env, (team, int(agent)), float(own), float(group), done)
