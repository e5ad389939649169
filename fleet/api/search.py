"""Finds runs by id, wherever they are, and owns the places that it has opened for them."""

import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fleet.common.progress import Reporter
from fleet.places import registry
from fleet.places.interface import Place, Run
from fleet.runs.entries import RunEntry, entry_of
from fleet.runs.lookup import NoSuchRun, all_folders, find_folder
from fleet.runs.names import checked_run_id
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
        return self.place.open(run_id, (results / checked_run_id(run_id)).resolve())

    def listed(self) -> list[Run]:
        """Those of the place that was named; else those that are known here."""
        if self._named:
            return self._named.runs()
        folders = all_folders(self._settings.results, only_there=self._only_there)
        return list(map(self.in_folder, folders))

    def in_folder(self, folder: Path, *, in_its_place: bool = False) -> Run:
        entry = entry_of(folder)
        if entry and (in_its_place or not entry.cleared or not folder.exists()):
            return self.of_entry(entry)
        return self._place_of(None).open(entry.run_id if entry else folder.name, folder)

    def of_entry(self, entry: RunEntry) -> Run:
        return self._place_of(entry).open(entry.run_id, Path(entry.folder))

    def _place_of(self, entry: RunEntry | None) -> Place:
        key = entry.place_id if entry else None
        return self._others.setdefault(key, registry.place_of(entry, self._settings, self.reporter))


def _close_all(first: Place, others: Mapping[str | None, Place]) -> None:
    for place in [first, *others.values()]:
        place.close()
