"""Copies a run folder elsewhere."""

import shutil
from pathlib import Path

from fleet.agent.run_folder import RunFolder
from fleet.errors import InputError
from fleet.runs.ownership import give_to_user, make_folder
from fleet.runs.status import Status

# Ends the name of a file that is still being copied.
PART = ".fleet-part"


def copy_run(status: Status, results: Path) -> tuple[Path, int]:
    """Copies what is new or changed into `results`. Returns the folder and the count of files."""
    source, target = Path(status.folder), (results / status.run_id).resolve()
    if target == source:
        return target, 0
    if target.is_relative_to(source) or not target.is_relative_to(results.resolve()):
        raise InputError(f"Cannot copy the run to {target}.", "Choose a folder outside the run.")
    check_target(status, target)
    make_folder(target)
    copied = 0
    # The record goes first, so that a copy that was cut short is known for what it is.
    for path in dict.fromkeys([RunFolder(source).record, *sorted(source.rglob("*"))]):
        copy = target / path.relative_to(source)
        try:
            if path.is_file() and not RunFolder(source).is_private(path) and _differs(path, copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
                draft = copy.with_name(PART)
                shutil.copy2(path, draft)
                draft.replace(copy)
                copied += 1
        except FileNotFoundError:
            continue  # A live trainer removes its older checkpoints.
    give_to_user(target)
    return target, copied


def check_target(status: Status, target: Path) -> None:
    """The target must be empty, or an earlier copy of the same run."""
    files = (path for path in target.rglob("*") if path.is_file())
    if any(not path.name.endswith(PART) for path in files):
        copied = Status.read(target).launches
        if not copied or copied != status.launches[: len(copied)]:
            raise InputError(
                f"{target} holds another run, or a later state of this one.",
                "Choose another folder with `fleet collect --to`.",
            )


def _differs(path: Path, copy: Path) -> bool:
    if not copy.is_file():
        return True
    ours, theirs = path.stat(), copy.stat()
    return (ours.st_size, ours.st_mtime_ns) != (theirs.st_size, theirs.st_mtime_ns)
