"""Lever: picks each action's probability directly, not from a batch-by-batch matrix."""

from __future__ import annotations

from typing import Any

from fleet.agent.trainer.speedups.entities import entities


def install() -> None:
    def probability(distribution: Any, chosen: Any) -> Any:
        return distribution.probs.gather(1, chosen.reshape(-1, 1).long()).squeeze(1)

    entities("distributions").CategoricalDistInstance.pdf = probability
