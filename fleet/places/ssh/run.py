"""A run whose trainer is on a host."""

import shlex
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.common.codec import decode
from fleet.common.errors import FleetError, HostError, InputError
from fleet.common.shell_words import quoted
from fleet.places.interface import Run
from fleet.places.remote.fetching import collect_run
from fleet.places.ssh.connection import Connection
from fleet.places.ssh.connections import Connections
from fleet.places.ssh.failures import ConnectionLost
from fleet.places.ssh.tunnel import tunnel
from fleet.runs.entries import RunEntry, entry_of
from fleet.runs.status import Status
from fleet.settings.hosts import Host

_RECONNECT_SECONDS = 60


class SshRun(Run):
    def __init__(self, run_id: str, host: Host, folder: Path, connections: Connections) -> None:
        self.run_id = run_id
        self.host = host
        self.folder = folder
        self._connections = connections

    @property
    def entry(self) -> RunEntry | None:
        entry = entry_of(self.folder)
        return entry if entry and entry.hosts and entry.hosts[0]["name"] == self.host.name else None

    def found(self) -> Status | None:
        status = self._ask("runs.status")[0]
        return replace(decode(Status, status), host=self.host.name) if status else None

    def status(self) -> Status:
        if status := self.found():
            return status
        raise InputError(
            f"There is no run called {self.run_id} on {self.host.name}.",
            f"`fleet status --host {self.host.name}` lists its runs.",
        )

    def read(self, name: str, offset: int) -> bytes:
        return self._ask("runs.read", name=name, offset=offset)[1]

    def size(self, name: str) -> int:
        return int(self._ask("runs.size", name=name)[0])

    def attempts(self, env: int) -> list[int]:
        return list(map(int, self._ask("runs.attempts", env=env)[0]))

    def ask_to_stop(self) -> None:
        self._ask("runs.ask_to_stop")

    def ask_to_save(self) -> None:
        self._ask("runs.ask_to_save")

    def kill(self) -> Status:
        self._ask("runs.kill")
        return self.status()

    def collect(self, results: Path | None = None) -> tuple[Status, int]:
        if (status := self.status()).has_never_started:
            return status, 0
        target = (results / self.run_id).resolve() if results else self.folder
        entry = self.entry if target == self.folder else None
        status, copied = collect_run(self._connection, status, target, is_own_folder=bool(entry))
        if not status.active:
            self._release_other_hosts()
            if entry:
                replace(entry, cleared=True).save()
        return status, copied

    def remove(self, *, force: bool) -> str:
        entry = self.entry
        if self.found():
            self._ask("runs.remove", force=force)
        elif not entry:
            self.status()
        if entry:
            self._release_other_hosts()
            entry.delete()
        return f"Its folder on {self.host.name} is deleted; what was collected stays."

    def tensorboard(self, levels_up: int = 0) -> AbstractContextManager[int]:
        theirs = int(self._ask("tensorboard.serve", levels_up=levels_up)[0])
        return tunnel(self._connection.transport, theirs)

    def debugger(
        self, env: int | None, attempt: int | None, for_gdb: Sequence[str], *, terminal: bool
    ) -> list[str]:
        there = self._debugger_there(env, attempt, for_gdb, terminal)
        return self._connection.transport.command(there, terminal=terminal)

    def debug(
        self, env: int | None, attempt: int | None, for_gdb: Sequence[str], *, terminal: bool
    ) -> int:
        there = self._debugger_there(env, attempt, for_gdb, terminal)
        return self._connection.transport.interact(there, terminal=terminal)

    def _debugger_there(
        self, env: int | None, attempt: int | None, for_gdb: Sequence[str], terminal: bool
    ) -> str:
        self.status()
        choice = {"env": env, "attempt": attempt, "for_gdb": list(for_gdb), "terminal": terminal}
        return shlex.join(self._ask("runs.debugger", **choice)[0])

    @property
    def _connection(self) -> Connection:
        return self._connections.to(self.host)

    def _ask(self, name: str, /, **arguments: Any) -> tuple[Any, bytes]:
        """If a connection that has worked is lost, reconnects for up to a minute."""
        connection, deadline = self._connection, None
        while True:
            try:
                connection = self._connection if deadline else connection
                return connection.exchange(name, run_id=self.run_id, **arguments)
            except ConnectionLost as loss:
                if deadline is None:
                    connection.reporter.warn("The connection was lost. Trying again.")
                    deadline = time.monotonic() + _RECONNECT_SECONDS
                elif time.monotonic() > deadline:
                    name = quoted(self.run_id)
                    fix = f"The run goes on without this machine. Later: fleet attach {name}"
                    raise HostError(loss.cause, fix) from None
                time.sleep(2)

    def _release_other_hosts(self) -> None:
        """Removes the containers that have exited on the hosts that had only environments."""
        entry = self.entry
        for other in entry.hosts[1:] if entry and not entry.cleared else []:
            with suppress(FleetError):
                self._connections.to(noted_host(other)).call(
                    "training.leave", launch=other["launch"]
                )


def noted_host(noted: dict[str, Any]) -> Host:
    return Host(**{key: value for key, value in noted.items() if key != "launch"})
