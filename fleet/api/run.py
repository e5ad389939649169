"""A run as the API's caller holds it."""

import json
import math
import time
from contextlib import suppress
from pathlib import Path

from fleet.api.exporting import ExportedModel, export_models
from fleet.api.removing import remove_runs
from fleet.api.search import Search
from fleet.api.status import HistoryPoint, RunStatus, typed
from fleet.common.errors import FleetError, HostError, as_fleet_errors
from fleet.places import interface
from fleet.request.spec import PathName
from fleet.runs.status import Status
from fleet.runs.tail import Tail

_POLL_SECONDS = 0.5
# Long enough for an engine to restart, and for most machines to.
OUTAGE_SECONDS = 180


class StillRunning(FleetError, TimeoutError):
    """`wait` has reached its timeout."""


class Run:
    """Any thread may use it. The run goes on if this object, or this process, goes away."""

    def __init__(self, run: interface.Run, search: Search, *, was_started: bool = False) -> None:
        self.run_id = run.run_id
        # Where its results are on this machine, or will be once they are collected.
        self.folder = run.folder
        self._run, self._search, self._was_started = run, search, was_started

    def __repr__(self) -> str:
        return f"<fleet.api.Run {self.run_id!r}>"

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes its connections. A later call opens them again."""
        self._search.close()

    @as_fleet_errors()
    def status(self) -> RunStatus:
        return self._shown(self._nearest().status())

    @as_fleet_errors()
    def wait(self, timeout: float | None = None) -> RunStatus:
        """Until it has ended, however it ends. A run that was started from here is collected."""
        last_answer = time.monotonic()
        deadline = last_answer + (math.inf if timeout is None else timeout)
        while True:
            try:
                run = self._nearest()
                if not (status := run.status()).active:
                    return self._shown(run.collect_if_ours(status))
                last_answer = time.monotonic()
            except HostError:
                if time.monotonic() > min(deadline, last_answer + OUTAGE_SECONDS):
                    raise
            if time.monotonic() >= deadline:
                raise StillRunning(
                    f"The run {self.run_id} is still going.", "Wait again, or stop it."
                )
            time.sleep(_POLL_SECONDS)

    @as_fleet_errors()
    def stop(self, *, kill: bool = False) -> RunStatus:
        """Saves the model, ends the run and collects it. With `kill` it does not save."""
        run = self._nearest()
        if (status := run.status()).active:
            return typed(run.collect_if_ours(run.kill() if kill else run.stop()))
        return self._shown(run.collect_if_ours(status))

    @as_fleet_errors()
    def collect(self, to: PathName | None = None) -> RunStatus:
        """Brings what is new, also mid-run. `to` copies it to TO/RUN. Returns the copy's status."""
        return self._shown(self._run.collect(Path(to) if to else None)[0])

    @as_fleet_errors()
    def history(self) -> list[HistoryPoint]:
        """Each behaviour's steps and reward over time, back through any resumes."""
        run = self._nearest()
        offset = run.status().of_training.training_offsets.get("history.jsonl", 0)
        tail, points = Tail(run.read, "fleet/history.jsonl", offset), []
        while lines := tail.lines():
            for line in lines:
                with suppress(ValueError):  # A kill may have cut it.
                    points.append(HistoryPoint._of(json.loads(line)))
        return points

    @as_fleet_errors()
    def export(self, to: PathName, *, best: bool = False) -> list[ExportedModel]:
        """Copies each behaviour's model for Unity into a folder. The run goes on."""
        return export_models(self._nearest(), Path(to), best=best, reporter=self._search.reporter)

    @as_fleet_errors()
    def remove(self, *, force: bool = False) -> None:
        """As `fleet rm`: results on this machine stay."""
        remove_runs([self._run], self._search, force=force)

    def _nearest(self) -> interface.Run:
        """Once it has been collected whole, its host need not be up."""
        entry = self._run.entry
        return self._search.in_folder(self.folder) if entry and entry.cleared else self._run

    def _shown(self, status: Status) -> RunStatus:
        """Whoever started an inference also learns how it ended."""
        return typed(status if self._was_started else status.live_or_training)
