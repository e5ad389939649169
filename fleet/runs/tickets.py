"""This account's notes on the runs that wait in a queue on this machine, or that never left one."""

import hashlib
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import filelock

from fleet.agent.run_folder import read_json, write_json
from fleet.common.errors import InputError
from fleet.common.locations import state_dir

FORMAT = 1


@dataclass(frozen=True)
class Ticket:
    run_id: str
    folder: str
    # The folder of its queue.
    queue: str
    runtime: str
    # The name of the trainer's software.
    trainer: str
    # The images or cached folders that the run will need, which `prune` must spare.
    uses: list[str]
    # The state, cause and fix of a run that has left the queue without starting.
    ending: dict[str, str] | None = None

    @property
    def is_waiting(self) -> bool:
        return not self.ending and is_served(Path(self.queue))

    def save(self) -> None:
        path = _path(Path(self.folder))
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_json(path, {"format": FORMAT, **asdict(self)})

    def end(self, state: str, cause: str, fix: str) -> None:
        replace(self, ending={"state": state, "cause": cause, "fix": fix}).save()


def ticket_of(folder: Path) -> Ticket | None:
    return _load(_path(folder))


def all_tickets() -> list[Ticket]:
    return [it for path in sorted(state_dir().glob("tickets/*.json")) if (it := _load(path))]


def delete_ticket(folder: Path) -> None:
    _path(folder).unlink(missing_ok=True)


def runner_lock(queue: Path) -> filelock.BaseFileLock:
    """A queue's runner holds it. The system releases it however the runner ends."""
    return filelock.FileLock(queue.with_suffix(".lock"))


def is_served(queue: Path) -> bool:
    if not queue.is_dir():
        return False
    try:
        # It waits a moment, since another command may hold the lock only to ask the same.
        with runner_lock(queue).acquire(timeout=0.002, poll_interval=0.001):
            return False
    except filelock.Timeout:
        return True


def _path(folder: Path) -> Path:
    return state_dir() / "tickets" / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.json"


def _load(path: Path) -> Ticket | None:
    content = read_json(path)
    if content.pop("format", FORMAT) != FORMAT:
        raise InputError(f"{path} was written by a newer Fleet.", "Upgrade mlagents-fleet.")
    try:
        return Ticket(**content)
    except TypeError:
        return None
