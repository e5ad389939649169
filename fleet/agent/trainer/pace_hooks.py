"""Times the trainers' updates, and measures how much experience waits for `time_horizon`."""

from __future__ import annotations

import time
from typing import Any

from mlagents.trainers import learn

from fleet.agent.limits import MOST_BUFFERS_WAITING
from fleet.agent.trainer.pace import Pace
from fleet.agent.trainer.progress import Progress


def time_updates(pace: Pace) -> None:
    generate = learn.TrainerFactory.generate

    def timed_generate(factory: Any, name: str) -> Any:
        trainer = generate(factory, name)
        if not trainer.threaded:
            _time(_learner(trainer), pace)
        return trainer

    learn.TrainerFactory.generate = timed_generate


def _time(learner: Any, pace: Pace) -> None:
    update = learner._update_policy

    def timed_update() -> Any:
        began = time.monotonic()
        result = update()
        pace.note_update(time.monotonic() - began)
        return result

    learner._update_policy = timed_update


def _learner(trainer: Any) -> Any:
    """Under self-play, the trainer wraps another."""
    return getattr(trainer, "trainer", trainer)


class Backlog:
    """Each agent's steps reach the buffer only after `time_horizon` of them, or its episode's end.

    Where all agents together can hold back many buffers, most steps come from an outdated policy.
    """

    def __init__(self, num_envs: int, pace: Pace, progress: Progress) -> None:
        self._num_envs, self._pace, self._progress = num_envs, pace, progress
        self._due = 0.0
        self._warned: set[str] = set()

    def look(self, trainers: dict[str, Any], managers: dict[str, Any]) -> None:
        if not managers or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + 1
        for team, manager in managers.items():
            name = team.partition("?")[0]
            buffer = _on_policy_buffer(trainers[name])
            if buffer:
                self._note(name, manager, buffer)

    def _note(self, name: str, manager: Any, buffer: int) -> None:
        # Both are public in early releases.
        known = {key.lstrip("_"): value for key, value in vars(manager).items()}
        agents, horizon = len(known["last_step_result"]), known["max_trajectory_length"]
        buffers = agents * horizon / buffer
        self._pace.buffers_per_env = max(self._pace.buffers_per_env, buffers / self._num_envs)
        if buffers > MOST_BUFFERS_WAITING and name not in self._warned:
            self._warned.add(name)
            facts = {"agents": agents, "horizon": horizon, "buffer": buffer, "envs": self._num_envs}
            self._progress.event("experience_waits", behavior=name, **facts)


def _on_policy_buffer(trainer: Any) -> int | None:
    """None where nothing is learnt, and for SAC, which is made to learn from old experience."""
    learner = _learner(trainer)
    # 0.16 has a mapping.
    settings = getattr(learner, "trainer_parameters", None) or vars(
        learner.trainer_settings.hyperparameters
    )
    return int(settings["buffer_size"]) if "lambd" in settings and learner.is_training else None
