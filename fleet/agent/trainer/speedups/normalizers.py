"""Lever: updates a normaliser's statistics without torch's slow way of replacing a buffer."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from fleet.agent.trainer.speedups.entities import entities


def install() -> None:
    normalizer = entities("encoders").Normalizer
    update = normalizer.update

    def quick_update(module: Any, observations: Any) -> None:
        statistics = SimpleNamespace(**module._buffers)
        update(statistics, observations)
        module._buffers.update(vars(statistics))

    normalizer.update = quick_update
