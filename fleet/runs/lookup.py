"""Finds runs, and groups of runs, by id."""

from collections.abc import Iterable
from pathlib import Path

from fleet.agent.run_folder import RECORD_NAME, RunFolder
from fleet.common.errors import InputError
from fleet.runs.entries import RunEntry, all_entries, entry_of
from fleet.runs.names import checked_run_id, in_natural_order
from fleet.runs.tickets import Ticket, all_tickets, ticket_of

_MOST_NAMED = 8


class NoSuchRun(InputError):
    pass


def find_folder(run_id: str, results: Path, *, only_there: bool) -> Path:
    """Looks in the results folder, and then among the runs that this account started."""
    here = (results / checked_run_id(run_id)).resolve()
    if _is_run(here):
        return here
    if members := find_members(run_id, results, only_there=only_there):
        names = ", ".join(list(members)[:_MOST_NAMED])
        raise InputError(f"{run_id} is a group of runs.", f"Name one of them, such as: {names}.")
    known: list[Ticket | RunEntry] = [
        *all_tickets(),
        *(it for it in all_entries() if it.has_trainer),
    ]
    elsewhere = sorted({Path(it.folder) for it in known if it.run_id == run_id})
    if elsewhere and not only_there:
        return _only(run_id, elsewhere)
    raise NoSuchRun(
        f"There is no run called {run_id}.",
        "`fleet status` lists the runs. For one started elsewhere, add --host or --namespace.",
    )


def find_members(group: str, results: Path, *, only_there: bool) -> dict[str, Path]:
    """The folders of the runs whose ids start with `GROUP/`, by id. Empty if it is no group."""
    here, known = (results / checked_run_id(group)).resolve(), _known()
    if _is_run(here):
        return {}
    if not (folders := _below(here, known)) and not only_there and group not in known.values():
        roots = {
            folder.parents[name.count("/") - group.count("/") - 1]
            for folder, name in known.items()
            if name.startswith(f"{group}/") and folder.as_posix().endswith(name)
        }
        if roots:
            here = _only(group, sorted(roots))
            folders = _below(here, known)
    return {f"{group}/{it.relative_to(here).as_posix()}": it for it in folders}


def all_folders(results: Path, *, only_there: bool) -> list[Path]:
    known = _known()
    here = (it.resolve() for it in _below(results.resolve(), known))
    return sorted({*here, *([] if only_there else known)}, key=in_natural_order)


def _is_run(folder: Path) -> bool:
    return bool(RunFolder(folder).record.is_file() or entry_of(folder) or ticket_of(folder))


def _known() -> dict[Path, str]:
    """The id of each run that this account has started or queued, by its folder."""
    entries = [it for it in all_entries() if it.has_trainer]
    kept = [it for it in entries if not it.cleared or Path(it.folder).is_dir()]
    queued = {Path(it.folder): it.run_id for it in all_tickets()}
    return {Path(it.folder): it.run_id for it in kept} | queued


def _below(top: Path, known: Iterable[Path]) -> list[Path]:
    """The runs in a folder, and in the groups in it."""
    records = [*top.glob(f"*/{RECORD_NAME}"), *top.glob(f"*/*/{RECORD_NAME}")]
    on_disk = (it.parent.parent for it in records)
    return sorted({*on_disk, *(it for it in known if top in it.parents)}, key=in_natural_order)


def _only(run_id: str, folders: list[Path]) -> Path:
    if len(folders) > 1:
        raise InputError(
            f"Several runs are called {run_id}: {', '.join(map(str, folders))}.",
            "Choose one with --results-dir.",
        )
    return folders[0]
