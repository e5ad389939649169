"""Gathers the outcomes of runs and groups, from wherever they are, and ranks them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from fleet.agent.run_folder import RECORD_NAME
from fleet.api.members import Members
from fleet.api.search import Search
from fleet.common.errors import InputError, Unreachable
from fleet.places.interface import Run
from fleet.report.group_page import write_group_page
from fleet.runs.lookup import NoSuchRun
from fleet.runs.outcomes import STOCK_CONFIG, outcome_of, stock_outcome, stock_runs
from fleet.runs.ranking import Comparison, rank
from fleet.runs.status import Status


def compare_named(names: Iterable[str], search: Search, behavior: str | None) -> Comparison:
    runs, stock = gather(names, search)
    return _compare(Members("", runs, search), stock, behavior)


def compare_members(members: Members, behavior: str | None) -> Comparison:
    return _compare(members, {}, behavior)


def write_group_report(members: Members, out: Path | None) -> Path:
    statuses = [status.of_training for status, _ in members.collect()]
    comparison = rank(list(map(outcome_of, statuses)))
    return write_group_page(
        members.group, statuses, comparison, out or members.folder / "report.html"
    )


def gather(names: Iterable[str], search: Search) -> tuple[list[Run], dict[str, Path]]:
    """Fleet's runs, and the folders of mlagents-learn's by id. A name may be a folder's path."""
    runs: dict[Path, Run] = {}
    stock: dict[Path, str] = {}
    for name in names:
        own, folder = _find(name, search)
        runs |= {run.folder: run for run in own}
        for it in (it for it in stock_runs(folder) if it not in runs):
            stock[it] = it.relative_to(folder.parent).as_posix()
        if not own and not stock_runs(folder):
            raise NoSuchRun(
                f"There is no run or group called {name}.",
                "`fleet status` lists Fleet's runs. For one of mlagents-learn, give its folder.",
            )
    ids = list(stock.values())
    return list(runs.values()), {
        (it if ids.count(it) == 1 else str(at)): at for at, it in stock.items()
    }


def _find(name: str, search: Search) -> tuple[list[Run], Path]:
    """Also returns the folder in which to look for runs of mlagents-learn."""
    folder = Path(name)
    try:
        folder = search.folder_of(run_id := name.rstrip("/"))
        if runs := search.members(run_id):
            return runs, folder
        if (run := search.named(run_id)).entry or run.found():
            return [run], folder
    except NoSuchRun:
        pass
    except (InputError, Unreachable):  # A path is no id, and needs none of fleet.yaml's hosts.
        if not os.path.isdir(name):
            raise
    if not os.path.isdir(name):
        return [], folder
    folder = Path(name).resolve()
    records = [
        it for depth in ("", "*/", "*/*/") for it in sorted(folder.glob(depth + RECORD_NAME))
    ]
    tops = [folder] if (folder / RECORD_NAME).is_file() else [it.parent.parent for it in records]
    return list(map(search.in_folder, tops)), folder


def _compare(members: Members, stock: dict[str, Path], behavior: str | None) -> Comparison:
    """Only configuration.yaml can be set against a run that kept no config of its own."""
    statuses = members.known_statuses()
    if stock or not _all_kept_their_config(statuses):
        texts = (run.read(STOCK_CONFIG, 0).decode(errors="replace") for run in members.runs)
        outcomes = list(map(outcome_of, statuses, texts))
    else:
        outcomes = list(map(outcome_of, statuses))
    return rank([*outcomes, *(stock_outcome(*it) for it in stock.items())], behavior)


def _all_kept_their_config(statuses: Sequence[Status]) -> bool:
    plans = (it.of_training.record.get("plan") for it in statuses)
    return all("config" in plan for plan in plans if plan)
