"""A marker file that says a copy of a run is incomplete, until its update has finished."""

import os
from pathlib import Path
from typing import Any

from fleet.agent.run_folder import RunFolder, write_json
from fleet.common.errors import InputError

INCOMPLETE = "incomplete"
_OF_THE_OUTCOME = ("diagnosis", "excerpt")
_CAUSE = "This copy of the run is incomplete: its collection was cut short, or is still going."
_FIX = "Run the same `fleet collect` again, which mends it."


def mark_incomplete(folder: Path) -> None:
    write_json(_mark(folder), {"cause": _CAUSE, "fix": _FIX}, durable=True)


def mark_whole(folder: Path) -> None:
    _mark(folder).unlink(missing_ok=True)


def is_incomplete(folder: Path) -> bool:
    return os.path.exists(_mark(folder))


def refuse_incomplete(folder: Path) -> None:
    if is_incomplete(folder):
        raise InputError(
            f"{folder} is an incomplete copy: its collection was cut short, or is still going.",
            f"{_FIX} If the original is gone, delete {_mark(folder)} to use the copy as it is.",
        )


def overview_of(folder: Path) -> dict[str, Any]:
    """An incomplete copy claims no outcome and offers no model, whatever its record says."""
    overview = RunFolder(folder).overview()
    if not is_incomplete(folder):
        return overview
    record = {key: it for key, it in overview["record"].items() if key not in _OF_THE_OUTCOME}
    record |= {"state": INCOMPLETE, "cause": _CAUSE, "fix": _FIX}
    return overview | {"record": record, "models": []}


def _mark(folder: Path) -> Path:
    return RunFolder(folder).own / ".incomplete"
