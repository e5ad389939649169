"""The arguments that name a run, and the runs that they name."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.cli.parser import Parser
from fleet.cli.settings_arguments import add_settings, read_settings
from fleet.errors import InputError
from fleet.hosts.pool import Connections
from fleet.hosts.remote_run import RemoteRun
from fleet.runs.finding import all_folders, find_folder
from fleet.runs.names import checked_run_id
from fleet.runs.records import record_of
from fleet.runs.run import Run
from fleet.settings import HOST_SETTINGS

AnyRun = Run | RemoteRun


def add_run_arguments(parser: Parser, **how_many: Any) -> None:
    parser.add_argument("run_id", metavar="RUN", **how_many)
    parser.add_argument("--results-dir", metavar="DIR", help="where the run is, if ids are shared")
    parser.add_argument("--host", help="for a run that was started from another machine")
    add_settings(parser, HOST_SETTINGS)


class Runs:
    def __init__(self, given: argparse.Namespace, connections: Connections) -> None:
        self._connections = connections
        self._settings = read_settings(given, [given.host] if given.host else [])
        self.host = self._settings.hosts[0] if given.host else None
        self._results = Path(self._settings.results_dir or "results").expanduser()
        self._only_there = bool(given.results_dir)

    def named(self, run_id: str, *, on_its_host: bool = False) -> AnyRun:
        """A run that has been collected whole is read here, unless its host is wanted."""
        host = self.host
        if host is None:
            try:
                folder = find_folder(run_id, self._results, only_there=self._only_there)
                return self._in(folder, on_its_host)
            except InputError:
                if not self._settings.hosts:
                    raise
                host = self._settings.hosts[0]
        folder = (self._results / checked_run_id(run_id)).resolve()
        record = record_of(folder)
        if record and record.hosts and record.hosts[0]["name"] == host.name and not host.dir:
            host = replace(host, dir=record.hosts[0]["dir"])
        return RemoteRun(run_id, host, folder, self._connections)

    def known_here(self) -> list[AnyRun]:
        folders = all_folders(self._results, only_there=self._only_there)
        return [self._in(folder, on_its_host=False) for folder in folders]

    def _in(self, folder: Path, on_its_host: bool) -> AnyRun:
        record = record_of(folder)
        if record and record.hosts and (on_its_host or not record.cleared or not folder.exists()):
            return RemoteRun.of(record, self._connections)
        return Run(folder, self._connections.reporter)
