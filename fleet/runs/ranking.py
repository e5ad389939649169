"""Ranks settings by the final reward of their runs. No I/O."""

import json
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from fleet.common.errors import InputError
from fleet.runs.differences import differing
from fleet.runs.outcomes import Outcome, Score


@dataclass(frozen=True)
class Row:
    """The runs that differ only in their seeds."""

    # Only those that differ between rows.
    settings: dict[str, Any]
    runs: list[str]
    reward: float | None
    # The sample standard deviation. None for one run.
    reward_std: float | None
    steps: int
    # Those of `runs` that have not finished. They count only if none has.
    unfinished: list[str]

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


@dataclass(frozen=True)
class Comparison:
    """The keys of `fleet compare --json`."""

    # What `reward` holds: `reward`, or `elo`.
    by: str
    # Best first.
    rows: list[Row]
    # Runs that are queued, or that never started.
    not_started: list[str]

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def rank(outcomes: Sequence[Outcome], behavior: str | None = None) -> Comparison:
    """Without a behaviour, a run's score is the mean of all of its behaviours'."""
    started = [it for it in outcomes if it.settings is not None]
    names = sorted({name for it in started for name in it.scores})
    if behavior and behavior not in names:
        raise InputError(
            f"No run has the behaviour {behavior}.", f"They have: {', '.join(names) or 'none yet'}."
        )
    scored = [own for it in started if (own := _scores(it, behavior))]
    has_elo = scored and all(any(it.elo is not None for it in own) for own in scored)
    by = "elo" if has_elo else "reward"
    alike: dict[str, list[Outcome]] = defaultdict(list)
    for outcome, settings in zip(
        started, differing([it.settings or {} for it in started]), strict=True
    ):
        alike[json.dumps(settings)].append(outcome)
    rows = [_row(json.loads(settings), own, by, behavior) for settings, own in alike.items()]
    rows.sort(key=lambda row: (row.reward is None, -(row.reward or 0)))
    return Comparison(by, rows, [it.run_id for it in outcomes if it.settings is None])


def _scores(outcome: Outcome, behavior: str | None) -> list[Score]:
    return [it for name, it in outcome.scores.items() if behavior in (None, name)]


def _row(settings: dict[str, Any], runs: list[Outcome], by: str, behavior: str | None) -> Row:
    rewards, steps = [], []
    for run in [it for it in runs if it.is_finished] or runs:
        scores = _scores(run, behavior)
        steps.append(max((it.step for it in scores), default=0))
        if values := [value for it in scores if (value := getattr(it, by)) is not None]:
            rewards.append(statistics.fmean(values))
    return Row(
        settings,
        runs=[it.run_id for it in runs],
        reward=round(statistics.fmean(rewards), 4) if rewards else None,
        reward_std=round(statistics.stdev(rewards), 4) if len(rewards) > 1 else None,
        steps=round(statistics.fmean(steps)),
        unfinished=[it.run_id for it in runs if not it.is_finished],
    )
