"""Figures, their targets, and benchmarks/out/results.json."""

import json
import os
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import read_json, write_json

RESULTS = Path(__file__).resolve().parent / "out/results.json"
ROUNDS = 3
MOST_ROUNDS = int(os.environ.get("ROUNDS") or ROUNDS)


@dataclass(frozen=True)
class Figure:
    name: str
    # One for each round.
    values: Sequence[float]
    at_most: float | None = None
    at_least: float | None = None
    # What it was worked out from, or stands beside.
    beside: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_met(self) -> bool:
        value = statistics.median(self.values)
        return (self.at_least or value) <= value <= (self.at_most or value)


def record(figure: Figure) -> None:
    entry = {
        "value": statistics.median(figure.values),
        "spread": [min(figure.values), max(figure.values)],
        "rounds": len(figure.values),
        "target": figure.at_most or figure.at_least,
        "met": figure.is_met,
        **figure.beside,
    }
    entry = json.loads(json.dumps(entry), parse_float=lambda it: round(float(it), 3))
    RESULTS.parent.mkdir(exist_ok=True)
    write_json(RESULTS, read_json(RESULTS) | {figure.name: entry})
    print(figure.name, json.dumps(entry), flush=True)


def interleaved(
    measures: Mapping[str, Callable[[], float]],
    rounds: int = ROUNDS,
    before_each: Callable[[], None] = lambda: None,
) -> dict[str, list[float]]:
    """Every other round runs backwards, so that a drift of the machine favours none."""
    found: dict[str, list[float]] = {name: [] for name in measures}
    for number in range(min(rounds, MOST_ROUNDS)):
        before_each()
        for name in list(measures)[:: -1 if number % 2 else 1]:
            found[name].append(measures[name]())
    return found


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(ours, theirs, strict=True)]
