"""The arguments that name a run, and the runs that they name."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.cli.parser import Parser
from fleet.cli.settings_arguments import add_settings, read_settings
from fleet.places.kubernetes.api import Address, Namespace
from fleet.places.kubernetes.names import MANAGED, RUN_ID
from fleet.places.kubernetes.objects import CLAIM
from fleet.places.kubernetes.run import KubernetesRun
from fleet.places.local.run import Run
from fleet.places.ssh.connections import Connections
from fleet.places.ssh.run import SshRun
from fleet.runs.entries import RunEntry, entry_of
from fleet.runs.lookup import NoSuchRun, all_folders, find_folder
from fleet.runs.names import checked_run_id
from fleet.settings.table import CLUSTER_SETTINGS, HOST_SETTINGS

AnyRun = Run | SshRun | KubernetesRun


def add_run_arguments(parser: Parser, **how_many: Any) -> None:
    parser.add_argument("run_id", metavar="RUN", **how_many)
    parser.add_argument("--results-dir", metavar="DIR", help="where the run is, if ids are shared")
    parser.add_argument("--host", help="for a run that was started from another machine")
    add_settings(parser, [*HOST_SETTINGS, *CLUSTER_SETTINGS])


class Runs:
    def __init__(self, given: argparse.Namespace, connections: Connections) -> None:
        self._connections = connections
        self._settings = read_settings(given, [given.host] if given.host else [])
        self.host = self._settings.hosts[0] if given.host else None
        self._results = Path(self._settings.results_dir or "results").expanduser()
        self._in_cluster = bool(given.context or given.namespace)
        self._only_there = bool(given.results_dir)

    def named(self, run_id: str, *, on_its_host: bool = False) -> AnyRun:
        """A run that has been collected whole is read here, unless its host is wanted."""
        host = self.host
        if self._in_cluster:
            return self._of_cluster(run_id)
        if host is None:
            try:
                folder = find_folder(run_id, self._results, only_there=self._only_there)
                return self._in(folder, on_its_host)
            except NoSuchRun:
                if self._settings.runtime == "kubernetes":
                    return self._of_cluster(run_id)
                if not self._settings.hosts:
                    raise
                host = self._settings.hosts[0]
        folder = (self._results / checked_run_id(run_id)).resolve()
        entry = entry_of(folder)
        if entry and entry.hosts and entry.hosts[0]["name"] == host.name and not host.dir:
            host = replace(host, dir=entry.hosts[0]["dir"])
        return SshRun(run_id, host, folder, self._connections)

    def listed(self) -> list[AnyRun]:
        """Those of the namespace, if one was named; else those that are known here."""
        if self._in_cluster:
            claims = Namespace(Address.of(self._settings)).find(CLAIM, MANAGED)
            return [self._of_cluster(it["metadata"]["annotations"][RUN_ID]) for it in claims]
        folders = all_folders(self._results, only_there=self._only_there)
        return [self._in(folder, on_its_host=False) for folder in folders]

    def former_copies(self, run: AnyRun) -> list[SshRun | KubernetesRun]:
        """The run as it is in the places that it has moved from."""
        return [self._far(it) for it in run.entry.former_places()] if run.entry else []

    def _far(self, entry: RunEntry) -> SshRun | KubernetesRun:
        return (KubernetesRun if entry.cluster else SshRun).of(entry, self._connections)

    def _of_cluster(self, run_id: str) -> KubernetesRun:
        folder = (self._results / checked_run_id(run_id)).resolve()
        return KubernetesRun(run_id, Address.of(self._settings), folder, self._connections)

    def _in(self, folder: Path, on_its_host: bool) -> AnyRun:
        entry = entry_of(folder)
        if entry and entry.elsewhere and (on_its_host or not entry.cleared or not folder.exists()):
            return self._far(entry)
        return Run(folder, self._connections.reporter)
