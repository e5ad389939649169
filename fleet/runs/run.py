"""A run that has been started: asks after it, stops it, and clears up behind it."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from fleet.agent.job import RESUME, SAVE_SECONDS
from fleet.agent.run_folder import RunFolder
from fleet.errors import FleetError, InputError
from fleet.reporting import Reporter
from fleet.runs.clearing import clear
from fleet.runs.collecting import copy_run
from fleet.runs.debugging import debugger_command
from fleet.runs.records import Record, record_of
from fleet.runs.status import Status
from fleet.runs.tail import MOST_AT_ONCE
from fleet.runtimes.choice import runtime_named
from fleet.runtimes.interface import Runtime
from fleet.turns import taking_turns

# A live supervisor writes its progress twice a second, but not while its wardens leave.
_STALE_SECONDS = 180


class Run:
    def __init__(self, folder: Path, reporter: Reporter) -> None:
        self.folder = folder
        self._reporter = reporter
        self._runtimes: dict[str, Runtime] = {}

    @property
    def record(self) -> Record | None:
        """None if it was started another way: by Compose, or from another account."""
        return record_of(self.folder)

    def status(self) -> Status:
        """Also clears away what a run that has ended leaves in its runtime."""
        record = self.record
        is_ours = record and not record.cleared and not record.elsewhere
        if record and is_ours and (self._runtime.is_alive(record) or self._revive_or_clear()):
            return self._while_alive(record)
        status = Status.read(self.folder)
        if status.active and self._is_stale():
            lost = {"state": "failed", "cause": "Its supervisor has gone silent.", "fix": RESUME}
            return replace(status, record=status.record | lost)
        return status

    def ask_to_stop(self) -> None:
        if self.status().active:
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

    def read(self, name: str, offset: int) -> bytes:
        """Up to 1 MiB of one of the run's files; nothing if it does not exist yet."""
        try:
            with (self.folder / name).open("rb") as file:
                file.seek(offset)
                return file.read(MOST_AT_ONCE)
        except FileNotFoundError:
            return b""

    def size(self, name: str) -> int:
        path = self.folder / name
        return path.stat().st_size if path.is_file() else 0

    def attempts(self, env: int) -> list[int]:
        return RunFolder(self.folder).attempts(env)

    def collect(self, results: Path | None = None) -> tuple[Status, int]:
        """Returns the status of the copy, and how many files were new or changed."""
        status = self.status()
        if not RunFolder(self.folder).record.is_file():
            raise InputError(
                f"The run's folder, {self.folder}, is gone.",
                "If you moved it, name its new place with --results-dir.",
            )
        folder, copied = copy_run(status, results) if results else (self.folder, 0)
        return replace(status, folder=str(folder)), copied

    def brought_home(self, status: Status) -> Status:
        return status

    def remove(self, *, force: bool) -> str:
        """Returns what became of the results."""
        if self.status().active:
            self.stop()
        if record := self.record:
            record.delete()
        return "Its results stay." if self.folder.exists() else ""

    def tensorboard(self, levels_up: int = 0) -> AbstractContextManager[int]:
        """Serves the run, or a folder above it, on a port of this machine's loopback."""
        facts = Status.read(self.folder).record
        runtime = runtime_named(facts["plan"]["runtime"], self._reporter)
        folder = [self.folder, *self.folder.parents][levels_up]
        return runtime.tensorboard(facts["images"]["trainer"]["name"], folder)

    def debugger(
        self, env: int | None, attempt: int | None, for_gdb: Sequence[str], *, terminal: bool
    ) -> list[str]:
        """The command that opens a core of this run in gdb."""
        return debugger_command(self.folder, env, attempt, for_gdb, terminal, self._reporter)

    @property
    def _runtime(self) -> Runtime:
        name = self._own_record().runtime
        if name not in self._runtimes:
            self._runtimes[name] = runtime_named(name, self._reporter)
        return self._runtimes[name]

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
            return Status(status.folder, {"run_id": record.run_id, "state": "running"})
        return (
            status
            if status.active
            else replace(status, record=status.record | {"state": "stopping"})
        )

    def _revive_or_clear(self) -> bool:
        """Returns whether the run is alive after all."""
        # A run that is just being started is not alive yet. Its starter holds the turn.
        with taking_turns(str(self.folder), self._reporter):
            record = self.record
            if not record or record.cleared:
                return False
            # An engine that is shutting down still answers on old connections. It will bring the
            # run back, so it must not be asked to remove it.
            self._runtimes.clear()
            if self._runtime.is_alive(record):
                return True
            was_cut_off = Status.read(self.folder).state == "running" and not self._is_stale()
            if was_cut_off and self._runtime.revive(record):
                self._reporter.warn(
                    f"The trainer's container of {record.run_id} was killed, and has been started "
                    "again. `fleet stop` ends a run."
                )
                return True
            cause = f"The supervisor ended without warning. {self._runtime.last_words(record)}"
            clear(record, self._runtime, "failed", cause.strip())
            return False

    def _is_stale(self) -> bool:
        folder = RunFolder(self.folder)
        files = [path for path in (folder.progress, folder.record) if path.exists()]
        return all(time.time() - path.stat().st_mtime > _STALE_SECONDS for path in files)
