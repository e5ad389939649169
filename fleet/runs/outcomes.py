"""What a run has come to, whether Fleet or mlagents-learn trained it."""

import math
from dataclasses import dataclass
from pathlib import Path

from fleet.agent.scores import whole_reward
from fleet.runs.differences import Flat, settings_in, settings_of_plan
from fleet.runs.status import Status
from fleet.runs.tensorboard_files import read_scalars

STOCK_CONFIG = "configuration.yaml"
_REWARD, _GROUP_REWARD = "Environment/Cumulative Reward", "Environment/Group Cumulative Reward"
_ELO = "Self-play/ELO"
_EVENTS = "events.out.tfevents*"


@dataclass(frozen=True)
class Score:
    """One behaviour's, at its last step."""

    step: int
    reward: float | None
    elo: float | None


@dataclass(frozen=True)
class Outcome:
    run_id: str
    is_finished: bool
    scores: dict[str, Score]
    # None for a run that never started.
    settings: Flat | None


def outcome_of(status: Status, full_config: str | None = None) -> Outcome:
    """With the text of its configuration.yaml, the settings are that file's."""
    status = status.of_training
    scores = {it["name"]: Score(it["step"], whole_reward(it), it["elo"]) for it in status.behaviors}
    plan = status.record.get("plan")
    settings = settings_in(full_config) if full_config else plan and settings_of_plan(plan)
    return Outcome(status.run_id, status.state == "finished", scores, settings)


def stock_runs(folder: Path) -> list[Path]:
    """The folder, if it is a run of mlagents-learn; else those in it that are."""
    if any(folder.glob(f"*/{_EVENTS}")):
        return [folder]
    return sorted({it.parent.parent for it in folder.glob(f"*/*/{_EVENTS}")})


def stock_outcome(run_id: str, folder: Path) -> Outcome:
    """Its scores are those of its last summary. It writes its config only as it ends."""
    scores = {}
    for behavior in sorted({it.parent for it in folder.glob(f"*/{_EVENTS}")}):
        curves = read_scalars(behavior, (_REWARD, _GROUP_REWARD, _ELO))
        last = {tag: it[-1][1] for tag, it in curves.items() if it and math.isfinite(it[-1][1])}
        reward = whole_reward(
            {"reward": last.get(_REWARD), "group_reward": last.get(_GROUP_REWARD)}
        )
        step = max((it[-1][0] for it in curves.values() if it), default=0)
        scores[behavior.name] = Score(step, reward, last.get(_ELO))
    config = folder / STOCK_CONFIG
    text = config.read_text("utf-8", "replace") if config.is_file() else ""
    return Outcome(run_id, bool(text), scores, settings_in(text))
