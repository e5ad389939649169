"""A run that has been started: asks after it, stops it, and clears up behind it."""

import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from fleet.agent.job import SAVE_SECONDS
from fleet.errors import FleetError, InputError
from fleet.reporting import Reporter
from fleet.runs.clearing import RESUME, clear
from fleet.runs.records import Record, record_of
from fleet.runs.status import Status
from fleet.runtimes.choice import runtime_named
from fleet.runtimes.interface import Runtime
from fleet.turns import taking_turns

# A live supervisor writes its progress twice a second, but not while its wardens leave.
_STALE_SECONDS = 90


class Run:
    def __init__(self, folder: Path, reporter: Reporter) -> None:
        self.folder = folder
        self._reporter = reporter

    @property
    def record(self) -> Record | None:
        """None if it was started another way: by Compose, or from another account."""
        return record_of(self.folder)

    def status(self) -> Status:
        """Also clears away what a run that has ended leaves in its runtime."""
        record = self.record
        if record and not record.cleared:
            if self._runtime.is_alive(record):
                return self._while_alive(record)
            self._clear_if_ended()
        status = Status.read(self.folder)
        if status.active and self._is_stale(status):
            lost = {"state": "failed", "cause": "Its supervisor has gone silent.", "fix": RESUME}
            return replace(status, record=status.record | lost)
        return status

    def ask_to_stop(self) -> None:
        self._runtime.interrupt(self._own_record())

    def stop(self) -> Status:
        self.ask_to_stop()
        deadline = time.monotonic() + SAVE_SECONDS + 120
        while (status := self.status()).active:
            if time.monotonic() > deadline:
                raise FleetError("The run does not stop.", "End it with `fleet stop --kill`.")
            time.sleep(0.2)
        return status

    def kill(self) -> Status:
        with taking_turns(str(self.folder), self._reporter):
            clear(
                self._own_record(),
                self._runtime,
                "stopped",
                "It was killed on request, without saving.",
            )
        return self.status()

    @cached_property
    def _runtime(self) -> Runtime:
        return runtime_named(self._own_record().runtime, self._reporter)

    def _own_record(self) -> Record:
        if (record := self.record) and not record.cleared:
            return record
        raise InputError(
            f"The run in {self.folder} was not started by this account's `fleet train`.",
            "Stop it the way it was started, such as with `docker compose stop`.",
        )

    def _while_alive(self, record: Record) -> Status:
        """A run is active from its supervisor's start to its exit, whatever run.json says."""
        status = Status.read(self.folder)
        if status.record.get("launch") != record.launch:
            return Status(status.folder, {"run_id": record.run_id, "state": "running"}, {})
        return (
            status
            if status.active
            else replace(status, record=status.record | {"state": "stopping"})
        )

    def _clear_if_ended(self) -> None:
        # A run that is just being started is not alive yet. Its starter holds the turn.
        with taking_turns(str(self.folder), self._reporter):
            record = self.record
            if record and not record.cleared and not self._runtime.is_alive(record):
                cause = f"The supervisor ended without warning. {self._runtime.last_words(record)}"
                clear(record, self._runtime, "failed", cause.strip())

    def _is_stale(self, status: Status) -> bool:
        files = [path for path in (status.folder.progress, status.folder.record) if path.exists()]
        return all(time.time() - path.stat().st_mtime > _STALE_SECONDS for path in files)
