"""The open connections: one to each host, whatever the number of runs."""

import re
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import replace
from pathlib import Path
from subprocess import CompletedProcess
from typing import TypeVar

from fleet.common.errors import HostError, InputError
from fleet.common.progress import Reporter
from fleet.places.ssh.connection import Connection
from fleet.places.ssh.failures import NEEDS_TERMINAL
from fleet.places.ssh.openssh import OpenSsh
from fleet.places.ssh.transport import NeedsAnotherClient, Transport
from fleet.settings.hosts import Host

Item = TypeVar("Item")
Result = TypeVar("Result")


class Connections:
    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self._transports: dict[Host, Transport] = {}
        self._open: dict[Host, Connection] = {}
        self._opening: dict[Host, threading.RLock] = defaultdict(threading.RLock)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
        while self._transports:
            self._transports.popitem()[1].close()

    def to(self, host: Host) -> Connection:
        """Connects, unless a connection that still works is open."""
        host = replace(host, envs=None)
        with self._opening[host]:
            if host in self._open and self._open[host].is_broken:
                self._open.pop(host).close()
            if host not in self._open:
                reporter = self.reporter.about(host.name)
                self._open[host] = self._through(host, lambda it: Connection(it, reporter))
            return self._open[host]

    def run(self, host: Host, remote: str, given: bytes, seconds: float) -> CompletedProcess[bytes]:
        """Runs a shell command, for which the host needs no Python."""
        done = self._through(host, lambda it: it.run(remote, given, seconds))
        if re.search(NEEDS_TERMINAL.pattern.encode(), done.stdout + done.stderr):
            raise NEEDS_TERMINAL.of(host)
        return done

    def transport(self, host: Host) -> Transport:
        host = replace(host, envs=None)
        with self._opening[host]:
            if host not in self._transports:
                self._transports[host] = _first_choice(host)
            return self._transports[host]

    def _through(self, host: Host, use: Callable[[Transport], Result]) -> Result:
        try:
            return use(self.transport(host))
        except NeedsAnotherClient as change:
            self._transports[replace(host, envs=None)] = change.transport
        return use(self.transport(host))


def _first_choice(host: Host) -> Transport:
    for flag, path in (("--ssh-config", host.ssh_config), ("--identity", host.identity)):
        if path and not Path(path).is_file():
            raise InputError(f"{flag} names {path}, which is not a file.", "Check the path.")
    if host.client != "fabric" and (program := shutil.which("ssh")):
        return OpenSsh(host, program)
    if host.client == "openssh":
        raise HostError("This machine has no `ssh` command.", "Leave out --ssh-client.")
    from fleet.places.ssh.fabric_client import Fabric  # Slow to import.
    from fleet.places.ssh.ssh_config import target_of

    return Fabric(host, target_of(host))


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Fails as soon as one does. The threads are daemons, so that Ctrl-C need not wait for them."""
    futures: list[Future[Result]] = [Future() for _ in items]

    def fill(future: Future[Result], item: Item) -> None:
        try:
            future.set_result(work(item))
        except Exception as error:
            future.set_exception(error)

    for pair in zip(futures, items, strict=True):
        threading.Thread(target=fill, args=pair, daemon=True).start()
    while True:
        done, pending = wait(futures, 0.5, FIRST_EXCEPTION)
        for future in done:
            future.result()
        if not pending:
            return [future.result() for future in futures]
