"""Copies a run folder elsewhere."""

import shutil
from pathlib import Path

from fleet.errors import InputError
from fleet.runs.ownership import give_to_user, make_folder
from fleet.runs.status import Status


def copy_run(status: Status, results: Path) -> tuple[Path, int]:
    """Copies what is new or changed into `results`. Returns the folder and the count of files."""
    source, target = status.folder.path, (results / status.run_id).resolve()
    if target == source:
        return target, 0
    _check_target(status, results, target)
    make_folder(target)
    copied = 0
    # The record goes first, so that a copy that was cut short is known for what it is.
    for path in dict.fromkeys([status.folder.record, *sorted(source.rglob("*"))]):
        copy = target / path.relative_to(source)
        try:
            if path.is_file() and not path.name.startswith(".") and _differs(path, copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
                draft = copy.with_name(".fleet-copy")
                shutil.copy2(path, draft)
                draft.replace(copy)
                copied += 1
        except FileNotFoundError:
            continue  # A live trainer removes its older checkpoints.
    give_to_user(target)
    return target, copied


def _check_target(status: Status, results: Path, target: Path) -> None:
    if target.is_relative_to(status.folder.path) or not target.is_relative_to(results.resolve()):
        raise InputError(f"Cannot copy the run to {target}.", "Choose a folder outside the run.")
    launches = [it.get("launch") for it in [status.record, *status.record.get("earlier", [])]]
    is_taken = target.exists() and any(target.iterdir())
    if is_taken and Status.read(target).record.get("launch", "") not in launches:
        raise InputError(f"{target} holds another run.", "Choose another folder with --to.")


def _differs(path: Path, copy: Path) -> bool:
    if not copy.is_file():
        return True
    ours, theirs = path.stat(), copy.stat()
    return (ours.st_size, ours.st_mtime_ns) != (theirs.st_size, theirs.st_mtime_ns)
