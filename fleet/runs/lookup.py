"""Finds runs by id."""

from pathlib import Path

from fleet.agent.run_folder import RunFolder
from fleet.common.errors import InputError
from fleet.runs.entries import all_entries, entry_of
from fleet.runs.names import checked_run_id


class NoSuchRun(InputError):
    pass


def find_folder(run_id: str, results: Path, *, only_there: bool) -> Path:
    """Looks in the results folder, and then among the runs that this account started."""
    here = (results / checked_run_id(run_id)).resolve()
    if RunFolder(here).record.is_file() or entry_of(here):
        return here
    known = [] if only_there else all_entries()
    elsewhere = [it.folder for it in known if it.run_id == run_id and it.has_trainer]
    if len(elsewhere) == 1:
        return Path(elsewhere[0])
    if elsewhere:
        raise InputError(
            f"Several runs are called {run_id}: {', '.join(elsewhere)}.",
            "Choose one with --results-dir.",
        )
    if members := [it.run_id for it in known if it.run_id.startswith(f"{run_id}/")]:
        raise InputError(f"{run_id} is a group of runs.", f"Name one of: {', '.join(members)}.")
    raise NoSuchRun(
        f"There is no run called {run_id}.",
        "`fleet status` lists the runs. For one started elsewhere, add --host or --namespace.",
    )


def all_folders(results: Path, *, only_there: bool) -> list[Path]:
    here = [path.parent.parent.resolve() for path in results.glob("*/fleet/run.json")]
    started = [
        Path(entry.folder)
        for entry in all_entries()
        if entry.has_trainer
        and (not entry.cleared or Path(entry.folder).is_dir())
        and (not only_there or Path(entry.folder).is_relative_to(results.resolve()))
    ]
    return sorted({*here, *started})
