"""A group of runs as the API's caller holds it: a sweep, or the runs of several seeds."""

import math
import time
from pathlib import Path

from fleet.api.comparing import compare_members, write_group_report
from fleet.api.members import Members
from fleet.api.run import Run, StillRunning
from fleet.api.status import RunStatus, typed
from fleet.common.errors import as_fleet_errors
from fleet.request.spec import PathName
from fleet.runs.ranking import Comparison


class Group:
    """Each method does what `Run`'s does, for all of its runs."""

    def __init__(self, members: Members) -> None:
        self.run_id = members.group
        self.folder = members.folder
        self.runs = [Run(run, members.search) for run in members.runs]
        self._members = members

    def __repr__(self) -> str:
        return f"<fleet.api.Group {self.run_id!r} of {len(self.runs)} runs>"

    def __enter__(self) -> "Group":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._members.search.close()

    @as_fleet_errors()
    def status(self) -> list[RunStatus]:
        return [typed(it.live_or_training) for it in self._members.statuses()]

    @as_fleet_errors()
    def wait(self, timeout: float | None = None) -> list[RunStatus]:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        for statuses in self._members.following():
            if time.monotonic() >= deadline and any(it.active for it in statuses):
                raise StillRunning(f"{self.run_id} is still going.", "Wait again, or stop it.")
        return [typed(it.of_training) for it in statuses]

    @as_fleet_errors()
    def stop(self, *, kill: bool = False) -> list[RunStatus]:
        return [typed(it.of_training) for it in self._members.stop(kill=kill)]

    @as_fleet_errors()
    def collect(self, to: PathName | None = None) -> list[RunStatus]:
        copies = self._members.collect(Path(to) if to else None)
        return [typed(status.live_or_training) for status, _ in copies]

    @as_fleet_errors()
    def compare(self, behavior: str | None = None) -> Comparison:
        return compare_members(self._members, behavior)

    @as_fleet_errors()
    def report(self, out: PathName | None = None) -> Path:
        """Collects the runs, and writes a page that overlays their curves."""
        return write_group_report(self._members, Path(out) if out else None)

    @as_fleet_errors()
    def remove(self, *, force: bool = False) -> None:
        self._members.remove(force=force)
