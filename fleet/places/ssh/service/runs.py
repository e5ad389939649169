"""Answers for the runs that are on the host."""

import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fleet.agent.results import Results
from fleet.agent.scratch import remove_tree
from fleet.common.codec import encode
from fleet.common.errors import InputError
from fleet.places.local import pruning
from fleet.places.local.load import machine_load
from fleet.places.local.queueing import any_queue_is_served
from fleet.places.ssh.service.session import Session
from fleet.runs.layouts import Layout
from fleet.runs.lookup import all_folders, find_members


def status(session: Session, run_id: str) -> Any:
    """None if there is no such run."""
    return encode(session.run(run_id).found())


def statuses(session: Session, run_ids: list[str]) -> Any:
    return [status(session, it) for it in run_ids]


def load(session: Session) -> dict[str, Any]:
    return machine_load()


def has_checkpoint(session: Session, run_id: str, **traits: bool) -> bool:
    layout = Layout(run_id, **traits)
    return bool(layout.checkpoints(layout.behaviors_folder(session.folder(run_id))))


def run_ids(session: Session) -> list[str]:
    folders = all_folders(session.results, only_there=True)
    return [folder.relative_to(session.results.resolve()).as_posix() for folder in folders]


def read(session: Session, run_id: str, name: str, offset: int) -> tuple[None, bytes]:
    return None, session.run(run_id).read(name, offset)


def size(session: Session, run_id: str, name: str) -> int:
    return session.run(run_id).size(name)


def attempts(session: Session, run_id: str, env: int) -> list[int]:
    return session.run(run_id).attempts(env)


def ask_to_stop(session: Session, run_id: str) -> None:
    session.run(run_id).ask_to_stop()


def ask_to_save(session: Session, run_id: str) -> None:
    session.run(run_id).ask_to_save()


def kill(session: Session, run_id: str) -> None:
    session.run(run_id).kill()


def debugger(
    session: Session,
    run_id: str,
    env: int | None,
    attempt: int | None,
    for_gdb: list[str],
    terminal: bool,
) -> list[str]:
    return session.run(run_id).debugger(env, attempt, for_gdb, terminal=terminal)


def remove(session: Session, run_id: str, force: bool) -> None:
    folder = session.folder(run_id)
    if find_members(run_id, session.results, only_there=True):
        raise InputError(f"{run_id} is a group of runs.", "Remove each by its own id.")
    if not force and not Results(folder).is_collected():
        raise InputError(
            f"The run {run_id} has results that were not collected.",
            "Run `fleet collect` first, or add --force to delete them.",
        )
    session.run(run_id).remove(force=force)
    remove_tree(folder)
    if "/" in run_id:
        with suppress(OSError):
            folder.parent.rmdir()  # Only after the last run of its group.


def prune(session: Session, days: float) -> dict[str, Any]:
    pruned = pruning.prune(days, session)
    # What this connection runs on was touched when it began.
    code = (path for path in session.root.glob("code/*") if _days_unused(path) > max(days, 1))
    blobs = [path for path in session.blobs.glob("*") if _days_unused(path) > days]
    for folder in [] if any_queue_is_served() else code:  # A queue's runner may be that old.
        remove_tree(folder)
    for path in blobs:
        with suppress(FileNotFoundError):
            path.unlink()
    if blobs:
        pruned.removed.append(f"{len(blobs)} files that were sent")
    return asdict(pruned)


def _days_unused(path: Path) -> float:
    return (time.time() - path.stat().st_mtime) / 86400
