"""sweep.json, in a sweep's folder: the command that `fleet sweep --resume` repeats."""

from pathlib import Path
from typing import Any

from fleet.agent.run_folder import read_json, write_json
from fleet.common.errors import InputError
from fleet.common.ownership import give_to_user, make_folder

FORMAT = 1
NAME = "sweep.json"


def read_sweep(folder: Path) -> dict[str, Any]:
    """Empty if the folder is not a sweep's."""
    content = read_json(folder / NAME)
    if content.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{folder / NAME} was written by a newer Fleet.", "Upgrade mlagents-fleet."
        )
    return content if isinstance(content.get("given"), dict) else {}


def write_sweep(folder: Path, given: dict[str, Any], at_once: int | None) -> None:
    make_folder(folder)
    write_json(folder / NAME, {"format": FORMAT, "given": given, "at_once": at_once}, durable=True)
    give_to_user(folder / NAME)
