"""Compares a run's folder here with its copy on a host or in a cluster, before a start."""

from collections.abc import Callable

from fleet.agent.run_folder import RunFolder
from fleet.common.errors import InputError
from fleet.common.filesets import File
from fleet.common.ownership import give_to_user
from fleet.places.interface import NothingToResume
from fleet.places.local.launch import already_running, check_contents
from fleet.request.request import Request
from fleet.runs.copy_mark import refuse_incomplete
from fleet.runs.entries import entry_of
from fleet.runs.run_files import files_of
from fleet.runs.stale_files import KEPT, StaleFiles
from fleet.runs.status import Status
from fleet.runs.trainer_files import written_by_run


def check_far_run(
    request: Request,
    find: Callable[[], Status | None],
    place: str,
    has_checkpoint: Callable[[], bool],
) -> None:
    """Refuses a run id that is taken, here or there."""
    choices = request.choices
    if request.folder.exists() and not choices.resume:
        check_contents(request)
    there = find()
    if there and there.active:
        raise already_running(request)
    if there and not there.has_never_started and not (choices.resume or choices.force):
        raise InputError(
            f"The run {choices.run_id} exists on {place}.",
            "Choose another --run-id, continue it with --resume, or start over with --force.",
        )
    if is_newer_here(request, there, place) or not there:
        check_contents(request)
    elif choices.resume and not has_checkpoint():
        raise NothingToResume(
            f"Cannot resume {choices.run_id}: it has no checkpoint on {place}.",
            "Start it over with --force in place of --resume.",
        )


def is_newer_here(request: Request, there: Status | None, place: str) -> bool:
    """Whether this machine's copy is ahead, and so must be uploaded first."""
    if not request.folder.exists():
        return False
    if there is None or not there.launches:
        return True
    ours, theirs = Status.read(request.folder).launches, there.launches
    if ours and ours == theirs[: len(ours)]:
        return False
    if theirs == ours[: len(theirs)]:
        return True
    raise InputError(
        f"{request.folder} and the run of that id on {place} are different runs.",
        "Choose another --run-id, move the folder, or remove the other with `fleet rm`.",
    )


def results_so_far(request: Request) -> dict[str, File]:
    """The files to upload. They are noted, so that a collection can drop what that place drops."""
    refuse_incomplete(request.folder)
    entry = entry_of(request.folder)
    if (entry and not entry.cleared) or Status.read(request.folder).active:
        raise InputError(
            f"{request.folder} is a copy of a run that had not ended.",
            "Stop the run and collect it, and try again.",
        )
    names = [name for name in files_of(request.folder) if not name.startswith(KEPT)]
    StaleFiles(request.folder).note_shared(written_by_run(names))
    give_to_user(RunFolder(request.folder).own)
    return {name: File(request.folder / name) for name in names}
