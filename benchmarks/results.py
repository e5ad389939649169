"""Adds figures to benchmarks/out/results.json."""

import json
from pathlib import Path

from fleet.agent.run_folder import read_json, write_json

RESULTS = Path(__file__).resolve().parent / "out/results.json"


def record(at_most: dict[str, tuple[float, float]]) -> int:
    """Takes each name's value and target. Returns 1 if any misses."""
    figures = {
        name: {"value": round(value, 3), "target": target}
        for name, (value, target) in at_most.items()
    }
    RESULTS.parent.mkdir(exist_ok=True)
    write_json(RESULTS, read_json(RESULTS) | figures)
    print(json.dumps(figures))
    return int(any(value > target for value, target in at_most.values()))
