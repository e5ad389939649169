"""Converts a behaviour's observations and actions to and from Gymnasium's spaces."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces


def observation_space(spec: Any) -> Any:
    """Pictures run from 0 to 1. Several sensors make a tuple."""
    boxes = [
        spaces.Box(*((0, 1) if len(it.shape) == 3 else (-np.inf, np.inf)), it.shape, np.float32)
        for it in spec.observation_specs
    ]
    return boxes[0] if len(boxes) == 1 else spaces.Tuple(boxes)


def observation_of(steps: Any, row: int) -> Any:
    seen = tuple(np.array(sensor[row], np.float32) for sensor in steps.obs)
    return seen[0] if len(seen) == 1 else seen


def action_space(spec: Any) -> Any:
    """Both kinds together make a tuple: the continuous actions, then the discrete."""
    size, branches = spec.action_spec.continuous_size, spec.action_spec.discrete_branches
    parts = [spaces.Box(-1, 1, (size,), np.float32)] if size else []
    if len(branches) == 1:
        parts.append(spaces.Discrete(branches[0]))
    elif branches:
        parts.append(spaces.MultiDiscrete(list(branches)))
    return parts[0] if len(parts) == 1 else spaces.Tuple(parts)


def write_action(actions: Any, row: int, action: Any) -> None:
    """Into one row of an ActionTuple."""
    tables = [it for it in (actions.continuous, actions.discrete) if it.shape[1]]
    for table, part in zip(tables, action if len(tables) > 1 else [action]):
        table[row] = np.reshape(part, table.shape[1])
