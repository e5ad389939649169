"""Reads and sets the lessons of a curriculum, in every release."""

from __future__ import annotations

import sys
from typing import Any


def old_curricula(controller: Any) -> dict[str, Any]:
    """Before 0.18, each belongs to a behaviour."""
    lessons = getattr(controller, "meta_curriculum", None)
    return dict(lessons.brains_to_curricula) if lessons else {}


def current_lessons(controller: Any) -> list[dict[str, Any]]:
    """One for each parameter that has a curriculum."""
    found = [
        {"parameter": name, "number": int(it.lesson_num), "name": None}
        for name, it in old_curricula(controller).items()
    ]
    for name, lessons in _curricula(controller).items():
        if len(lessons) > 1:
            number = min(_numbers(controller)[name], len(lessons) - 1)
            found.append({"parameter": name, "number": number, "name": lessons[number].name})
    return found


def hold_lessons(controller: Any, wanted: int | None) -> None:
    """Keeps each curriculum in its lesson, or in the wanted one, or else in its last."""
    controller.reset_env_if_ready = lambda *_: None
    for curriculum in old_curricula(controller).values() if wanted is not None else []:
        curriculum.lesson_num = wanted
    for name, lessons in _curricula(controller).items():
        status = sys.modules["mlagents.trainers.training_status"]
        number = min(_numbers(controller)[name] if wanted is None else wanted, len(lessons) - 1)
        status.GlobalTrainingStatus.set_parameter_state(name, status.StatusType.LESSON_NUM, number)


def _curricula(controller: Any) -> dict[str, list[Any]]:
    manager = getattr(controller, "param_manager", None)
    return {name: it.curriculum for name, it in manager._dict_settings.items()} if manager else {}


def _numbers(controller: Any) -> dict[str, int]:
    return dict(controller.param_manager.get_current_lesson_number())
