"""Brings a copy of a run up to date, from any source. It ends whole, or marked as incomplete."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import filelock

from fleet.agent.job import ACTIVE_STATES
from fleet.agent.run_folder import PREVIOUS, RECORD_NAME, RunFolder, read_json
from fleet.common.errors import FleetError, InputError
from fleet.common.ownership import give_to_user, make_folder
from fleet.runs.copy_mark import mark_incomplete, mark_whole
from fleet.runs.run_files import files_of
from fleet.runs.stale_files import StaleFiles
from fleet.runs.status import Status
from fleet.runs.trainer_files import is_model

_MOST_PASSES = 4


@dataclass(frozen=True)
class Comparison:
    """Names are relative to the copy."""

    at_source: set[str]
    # Those that the copy lacks, or has in another version.
    wanted: set[str]


class Transfer(Protocol):
    def compare(self) -> Comparison: ...

    def bring(self) -> set[str]:
        """Copies what the last comparison wanted, the record first. Returns what arrived."""


def update_copy(status: Status, target: Path, transfer: Transfer, *, adopt: bool = False) -> int:
    """Returns how many files were new or changed. `adopt` accepts a target with no record."""
    _check_target(status, target, adopt)  # Before the lock is put into it.
    make_folder(RunFolder(target).own)
    try:
        with _only_collector(target):
            _check_target(status, target, adopt)
            copied, is_whole = _update(status, target, transfer)
    finally:
        give_to_user(target)
    if not is_whole and not status.active:
        raise FleetError(
            f"The copy in {target} is incomplete: files changed or arrived damaged each time.",
            "Collect again.",
        )
    return copied


def _update(status: Status, target: Path, transfer: Transfer) -> tuple[int, bool]:
    folder, stale, copied = RunFolder(target), StaleFiles(target), set[str]()
    label = re.sub(r"\D", "-", str(read_json(folder.record).get("started", ""))[:19]) or "undated"
    for _ in range(_MOST_PASSES):
        found = transfer.compare()
        # A source that has lost its record may have lost anything, so the copy drops nothing.
        may_drop = RECORD_NAME in found.at_source
        if found.wanted or (may_drop and stale.find(found.at_source)):
            mark_incomplete(target)
        has_started_over = _has_started_over(status, target, found.wanted)
        stale.prepare_for(found.wanted - copied, label, has_started_over=has_started_over)
        arrived = transfer.bring()
        copied |= arrived
        # The run may have ended since the comparison. So a copy whose record says that it has
        # ended is whole only when one more comparison finds nothing.
        is_live = read_json(folder.latest().record).get("state") in ACTIVE_STATES
        if not found.wanted or (is_live and arrived == found.wanted):
            if may_drop:
                stale.drop(found.at_source, label)
            mark_whole(target)
            return len(copied), True
    return len(copied), False


def _has_started_over(status: Status, target: Path, wanted: Collection[str]) -> bool:
    """Whether the source's models may be other than later versions of the copy's."""
    record = status.of_training.record
    launches = [*record.get("earlier", []), record]
    since = launches[len(Status.read(target).launches) :]
    has_set_aside = any(name.startswith(f"{PREVIOUS}/") and is_model(name) for name in wanted)
    return has_set_aside or not all(launch.get("resumed") for launch in since)


def _check_target(status: Status, target: Path, adopt: bool) -> None:
    """The target must be empty, or an earlier copy of the same run."""
    if not files_of(target):
        return
    copy = Status.read(target)
    if adopt and not copy.launches:
        return
    if not copy.launches or copy.launches != status.launches[: len(copy.launches)]:
        raise InputError(
            f"{target} holds another run, or a later state of this one.",
            "Choose another folder with `fleet collect --to`.",
        )


@contextmanager
def _only_collector(target: Path) -> Iterator[None]:
    """The lock is in the copy, so that other accounts and machines see it too."""
    try:
        lock = filelock.FileLock(RunFolder(target).own / ".collecting").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"Another command is collecting into {target}.", "Wait until it ends, and try again."
        ) from None
    with lock:
        yield
