"""The open connections: one to each host, whatever the number of runs."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import replace
from typing import TypeVar

from fleet.common.progress import Reporter
from fleet.places.ssh.connection import Connection
from fleet.settings.hosts import Host

Item = TypeVar("Item")
Result = TypeVar("Result")


class Connections:
    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self._open: dict[Host, Connection] = {}
        self._opening: dict[Host, threading.Lock] = defaultdict(threading.Lock)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def to(self, host: Host) -> Connection:
        """Connects, unless a connection that still works is open."""
        host = replace(host, envs=None)
        with self._opening[host]:
            if host in self._open and self._open[host].is_broken:
                self._open.pop(host).close()
            if host not in self._open:
                self._open[host] = Connection(host, self.reporter.about(host.name))
            return self._open[host]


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
