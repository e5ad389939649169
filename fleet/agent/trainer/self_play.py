"""Saves and restores the self-play state that ML-Agents loses: opponents, ELOs, learning team."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy

_COUNTERS = ("snapshot_counter", "ghost_step", "last_save", "last_team_change")


def is_self_play(trainer: Any) -> bool:
    return hasattr(trainer, "policy_snapshots")


def save(ghost: Any, weights_file: Path) -> dict[str, Any]:
    """Writes the opponents' weights to the file, and returns the rest of the state."""
    arrays = [
        numpy.asarray(weights.cpu() if hasattr(weights, "cpu") else weights)
        for snapshot in ghost.policy_snapshots
        for weights in _parts(snapshot[ghost.brain_name])
    ]
    weights_file.parent.mkdir(parents=True, exist_ok=True)
    numpy.savez(str(weights_file), *arrays)
    return {
        **{name: int(getattr(ghost, name)) for name in _COUNTERS},
        "elos": [float(elo) for elo in ghost.policy_elos],
        "learning_team": ghost.controller.get_learning_team,
    }


def restore(ghost: Any, state: dict[str, Any], weights_file: Path) -> bool:
    """Returns whether the opponents could be restored too, and not just the ELO."""
    ghost.policy_elos[:] = [state["elos"][-1]] * len(ghost.policy_elos)
    opponents = _load(weights_file, ghost.current_policy_snapshot[ghost.brain_name])
    if not opponents or len(state["elos"]) != len(ghost.policy_elos):
        return False
    ghost.policy_snapshots = [{ghost.brain_name: weights} for weights in opponents]
    ghost.policy_elos[:] = state["elos"]
    for name in _COUNTERS:
        setattr(ghost, name, state[name])
    ghost.last_swap = ghost.ghost_step - ghost.steps_between_swap - 1  # So one is drawn at once.
    teams = ghost.controller
    if state["learning_team"] in teams._queue:
        while teams.get_learning_team != state["learning_team"]:
            teams.change_training_team(ghost.get_step)
        teams.should_reset()  # Clears the request. The episodes have only just begun.
    return True


def _parts(weights: Any) -> list[Any]:
    return list(weights.values() if isinstance(weights, dict) else weights)


def _load(path: Path, like: Any) -> list[Any]:
    """Nothing if the file is missing, or is of another network."""
    if not path.is_file():
        return []
    with numpy.load(str(path), allow_pickle=False) as saved:
        arrays = [saved[f"arr_{index}"] for index in range(len(saved.files))]
    shapes = [tuple(part.shape) for part in _parts(like)]
    opponents = [arrays[at : at + len(shapes)] for at in range(0, len(arrays), len(shapes))]
    if any([array.shape for array in opponent] != shapes for opponent in opponents):
        return []
    if not isinstance(like, dict):
        return opponents
    as_tensor = sys.modules["torch"].from_numpy
    return [dict(zip(like, map(as_tensor, opponent))) for opponent in opponents]
