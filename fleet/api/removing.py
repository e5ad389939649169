"""Removes runs from their places, with the copies that they left in earlier ones."""

from collections.abc import Sequence

from fleet.api.search import Search
from fleet.common.errors import FleetError, InputError, Unreachable
from fleet.common.progress import Reporter
from fleet.common.shell_words import quoted
from fleet.places.interface import Run
from fleet.runs.status import Status


def remove_runs(runs: Sequence[Run], search: Search, *, force: bool) -> None:
    """Unless forced, it removes none if any is still going."""
    for run in [] if force else runs:
        if (status := run.found()) and status.active:
            fix = "Stop it first, or add --force."
            raise InputError(f"The run {run.run_id} is still running.", fix)
    for run in runs:
        former = run.entry.former_places() if run.entry else []
        search.reporter.note(f"Removed {run.run_id}. {_remove(run, force)}".strip())
        for copy in map(search.of_entry, former):
            _remove_former(copy, Status.read(run.folder).launches, search.reporter)


def _remove(run: Run, force: bool) -> str:
    try:
        return run.remove(force=force)
    except Unreachable as error:
        # A rented host, or a cluster, may be gone for good.
        if not (force and run.entry and run.entry.elsewhere):
            raise
        run.forget()
        return f"It is only forgotten here, and may remain there. {error.cause}"


def _remove_former(copy: Run, launches: list[str], reporter: Reporter) -> None:
    """Only a copy that holds nothing which the results here lack."""
    fix = f"Remove it with `fleet rm {quoted(copy.run_id)}` and --host or --namespace."
    try:
        if not (status := copy.found()):
            return
        if status.active or not launches or status.launches != launches[: len(status.launches)]:
            reporter.warn(f"Its older copy on {status.host} has changed since, so it stays. {fix}")
        else:
            reporter.note(copy.remove(force=False))
    except FleetError as error:
        reporter.warn(f"An older copy of it stays. {error.cause} {fix}")
