"""Finds runs by id, wherever they are, and owns the places that it has opened for them."""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleet.common.progress import Reporter
from fleet.places import registry
from fleet.places.interface import Place, Run
from fleet.runs.entries import RunEntry, entry_of
from fleet.runs.lookup import NoSuchRun, all_folders, find_folder, find_members
from fleet.runs.names import checked_run_id, in_natural_order
from fleet.runs.tickets import ticket_of
from fleet.settings.merging import merged_settings
from fleet.settings.table import Settings


class Search:
    def __init__(self, settings: Settings, given: Mapping[str, Any], reporter: Reporter) -> None:
        """`given` has the flags that say where to look."""
        self.reporter = reporter
        self._settings = settings
        self._only_there = bool(given.get("results_dir"))
        self._named = registry.named_place(settings, [it for it in given if given[it]], reporter)
        # Where a run of these settings would be started.
        self.place = self._named or registry.place_for(settings, reporter)
        self._others: dict[str | None, Place] = {}
        self._place_by_run = weakref.WeakKeyDictionary[Run, Place]()
        # A caller of the API need not close its runs.
        weakref.finalize(self, _close_all, self.place, self._others)

    @classmethod
    def of(cls, given: Mapping[str, Any], reporter: Reporter) -> "Search":
        hosts = [given["host"]] if given.get("host") else []
        return cls(merged_settings(given, hosts, given.get("settings")), given, reporter)

    def __enter__(self) -> "Search":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        _close_all(self.place, self._others)

    def named(self, run_id: str, *, in_its_place: bool = False) -> Run:
        """A run that has been collected whole is read here, unless its own place is wanted."""
        results = self._settings.results
        if not self._named:
            try:
                folder = find_folder(run_id, results, only_there=self._only_there)
                return self.in_folder(folder, in_its_place=in_its_place)
            except NoSuchRun:
                if self.place.name is None:
                    raise
        return self.opened(self.place, run_id, self.folder_of(run_id))

    def members(self, group: str, *, in_its_place: bool = False) -> list[Run]:
        """The runs whose ids start with `GROUP/`. There are none if the id is not a group's."""
        results = self._settings.results
        if not self._named:
            found = find_members(group, results, only_there=self._only_there)
            if found or self.place.name is None:
                return [
                    self.in_folder(it, name, in_its_place=in_its_place)
                    for name, it in found.items()
                ]
            with suppress(NoSuchRun):
                find_folder(group, results, only_there=self._only_there)
                return []
        return [run for run in self._runs_of(self.place) if run.run_id.startswith(f"{group}/")]

    @property
    def results(self) -> Path:
        return self._settings.results

    @property
    def here(self) -> Place:
        return self._place_of(None)

    def folder_of(self, run_id: str) -> Path:
        return (self._settings.results / checked_run_id(run_id)).resolve()

    def listed(self) -> list[Run]:
        """Those of the place that was named; else those that are known here."""
        if self._named:
            return self._runs_of(self._named)
        folders = all_folders(self._settings.results, only_there=self._only_there)
        return list(map(self.in_folder, folders))

    def in_folder(self, folder: Path, run_id: str = "", *, in_its_place: bool = False) -> Run:
        entry = entry_of(folder)
        if entry and (in_its_place or not entry.cleared or not folder.exists()):
            return self.of_entry(entry)
        noted = entry or ticket_of(folder)
        run_id = noted.run_id if noted else run_id or folder.name
        return self.opened(self._place_of(None), run_id, folder)

    def in_its_place(self, run: Run) -> Run:
        """The run itself, where `run` may be its copy here."""
        entry = entry_of(run.folder) if self._place_by_run[run].name is None else None
        return self.of_entry(entry) if entry and entry.elsewhere else run

    def of_entry(self, entry: RunEntry) -> Run:
        return self.opened(self._place_of(entry), entry.run_id, Path(entry.folder))

    def opened(self, place: Place, run_id: str, folder: Path) -> Run:
        run = place.open(run_id, folder)
        self._place_by_run[run] = place
        return run

    def place_for(self, settings: Settings) -> Place:
        """One more place, which is closed with the rest."""
        return self._others.setdefault(
            ascii(settings.hosts), registry.place_for(settings, self.reporter)
        )

    def by_place(self, runs: Iterable[Run]) -> dict[Place, list[Run]]:
        found: dict[Place, list[Run]] = defaultdict(list)
        for run in runs:
            found[self._place_by_run[run]].append(run)
        return found

    def _runs_of(self, place: Place) -> list[Run]:
        runs = sorted(place.runs(), key=lambda run: in_natural_order(run.run_id))
        self._place_by_run.update(dict.fromkeys(runs, place))
        return runs

    def _place_of(self, entry: RunEntry | None) -> Place:
        key = entry.place_id if entry else None
        return self._others.setdefault(key, registry.place_of(entry, self._settings, self.reporter))


def _close_all(first: Place, others: Mapping[str | None, Place]) -> None:
    for place in [first, *others.values()]:
        place.close()
