"""Puts many runs into lines of text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fleet.cli.describing import gigabytes, place_of, score_of, steps_of
from fleet.cli.output import aligned
from fleet.runs.differences import shown
from fleet.runs.ranking import Comparison
from fleet.runs.status import Status


def run_lines(statuses: Sequence[Status]) -> list[str]:
    def row(status: Status) -> list[str | None]:
        started = str(status.record.get("started", ""))[:16].replace("T", " ")
        return [*_cells(status), started or None, place_of(status)]

    headings = ["RUN", "STATE", "STEPS", "REWARD", "STARTED (UTC)", "FOLDER"]
    return aligned([headings, *map(row, statuses)])


def member_lines(statuses: Sequence[Status]) -> list[str]:
    return aligned([["RUN", "STATE", "STEPS", "REWARD"], *map(_cells, statuses)])


def tally(group: str, statuses: Sequence[Status]) -> str:
    counts = Counter(status.state for status in statuses).most_common()
    return f"{group}: " + ", ".join(f"{count} {state}" for state, count in counts)


def ranking_lines(comparison: Comparison) -> list[str]:
    if not comparison.rows:
        return ["No run has started."]
    table: list[list[object]] = [
        [*comparison.rows[0].settings, comparison.by.upper(), "STEPS", "RUNS"]
    ]
    for row in comparison.rows:
        spread = "" if row.reward_std is None else f" +- {row.reward_std:.2f}"
        reward = None if row.reward is None else f"{row.reward:.2f}{spread}"
        runs = row.runs[0] if len(row.runs) == 1 else f"{row.runs[0]} and {len(row.runs) - 1} more"
        runs += f" ({len(row.unfinished)} unfinished)" if row.unfinished else ""
        table.append([*map(shown, row.settings.values()), reward, f"{row.steps:,}", runs])
    waiting = [f"Not started: {len(comparison.not_started)}"] if comparison.not_started else []
    return [*aligned(table), *waiting]


def load_line(name: str, load: dict[str, Any]) -> str:
    parts = [
        f"{load['busy_cpus']:.1f} of {load['cpus']} CPUs busy",
        f"{gigabytes(load['used_memory'])} of {gigabytes(load['memory'])} of memory in use",
    ]
    for number, gpu in enumerate(load["gpus"]):
        parts.append(f"GPU {number} {gpu['percent']}% busy, with {gigabytes(gpu['memory'])}")
    return f"{name}: {', '.join(parts)}"


def _cells(status: Status) -> list[str | None]:
    steps, scores = (", ".join(map(it, status.behaviors)) for it in (steps_of, score_of))
    return [status.run_id, status.state, steps or None, scores or None]
