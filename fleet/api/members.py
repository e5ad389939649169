"""Does the same to each run of a group, in as few calls as their places allow."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fleet.api.removing import remove_runs
from fleet.api.run import OUTAGE_SECONDS
from fleet.api.search import Search
from fleet.common.errors import FleetError, HostError, Unreachable
from fleet.places.interface import Place, Run
from fleet.runs.status import Status

_POLL_SECONDS = 1


@dataclass(frozen=True)
class Members:
    # Empty for runs that are not of one group.
    group: str
    runs: Sequence[Run]
    search: Search

    @classmethod
    def find(cls, group: str, search: Search, *, in_its_place: bool = False) -> "Members | None":
        runs = search.members(group, in_its_place=in_its_place)
        return cls(group, runs, search) if runs else None

    @cached_property
    def folder(self) -> Path:
        first = self.runs[0]
        return first.folder.parents[first.run_id.count("/") - self.group.count("/") - 1]

    def statuses(self) -> list[Status]:
        return self._statuses_of(self.runs)

    def known_statuses(self) -> list[Status]:
        """A run that cannot be asked gets a warning and the state `unknown`, and hides no other."""
        found: dict[Run, Status] = {}
        for place, runs in self.search.by_place(self.runs).items():
            found |= zip(runs, self._known_in(place, runs), strict=True)
        return [found[run] for run in self.runs]

    def following(self) -> Iterator[list[Status]]:
        """Yields all statuses once a second, until all have ended. Collects each that ends."""
        found: dict[Run, Status] = {}
        going, last_answer, is_away = list(self.runs), time.monotonic(), False
        while True:
            try:
                for run, status in zip(going, self._statuses_of(going), strict=True):
                    found[run] = status if status.active else _collected(run, status)
                last_answer, is_away = time.monotonic(), False
            except HostError as error:
                if len(found) < len(self.runs) or time.monotonic() - last_answer > OUTAGE_SECONDS:
                    raise
                if not is_away:
                    self.search.reporter.warn(f"{error.cause} Waiting for it to come back.")
                is_away = True
            yield [found[run] for run in self.runs]
            if not (going := [run for run in going if found[run].active]):
                return
            time.sleep(_POLL_SECONDS)

    def empty_queue(self) -> list[Run]:
        """So that no run takes the place of one that stops. Returns those that are going."""
        pairs = list(zip(self.runs, self.statuses(), strict=True))
        for run in reversed([run for run, status in pairs if status.state == "queued"]):
            run.ask_to_stop()
        active = [run for run, status in pairs if status.active]
        pairs = list(zip(active, self._statuses_of(active), strict=True))
        return [run for run, status in pairs if status.active]

    def stop(self, *, kill: bool) -> list[Status]:
        started = self.empty_queue()
        for run in started:
            run.kill() if kill else run.ask_to_stop()
        for run in started:
            run.stop()
        return list(map(_collected, self.runs, self.statuses()))

    def collect(self, results: Path | None = None) -> list[tuple[Status, int]]:
        return [run.collect(results) for run in self.runs]

    def remove(self, *, force: bool) -> None:
        if force and len(self.runs) > 1:
            with suppress(Unreachable):  # Such a run is only forgotten, below.
                for run in self.empty_queue():
                    run.ask_to_stop()
        remove_runs(self.runs, self.search, force=force)

    def _statuses_of(self, runs: Sequence[Run]) -> list[Status]:
        found: dict[Run, Status | None] = {}
        for place, own in self.search.by_place(runs).items():
            found |= zip(own, place.statuses(own), strict=True)
        return [found[run] or _unknown(run) for run in runs]

    def _known_in(self, place: Place, runs: list[Run]) -> list[Status]:
        try:
            return self._statuses_of(runs)
        except FleetError as error:
            if len(runs) > 1 and not (place.name and isinstance(error, Unreachable)):
                return [status for run in runs for status in self._known_in(place, [run])]
            self.search.reporter.warn(f"{runs[0].run_id}: {error.cause}")
            return list(map(_unknown, runs))


def _collected(run: Run, status: Status) -> Status:
    return run.collect_if_ours(status) if status.host else status


def _unknown(run: Run) -> Status:
    return Status(str(run.folder), {"run_id": run.run_id})
