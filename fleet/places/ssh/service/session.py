"""What lasts between the calls of one connection. Also the reporter, which tells the laptop."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fleet.places.local.run import Run
from fleet.places.ssh.server import Server
from fleet.plan.plan import Plan
from fleet.runs.names import checked_run_id
from fleet.runtimes.interface import Prepared, Runtime


class Session:
    runtime: Runtime
    plan: Plan
    prepared: Prepared

    def __init__(self, greeter: Server) -> None:
        self.greeter = greeter
        self.root = greeter.root
        self.results = self.root / "runs"
        self.blobs = self.root / "cache" / "blobs"
        # What must stay open until a later call.
        self.held = ExitStack()
        self._runs: dict[str, Run] = {}

    def folder(self, run_id: str) -> Path:
        return (self.results / checked_run_id(run_id)).resolve()

    def run(self, run_id: str) -> Run:
        """Kept, so that polling does not connect to the engine each time."""
        if run_id not in self._runs:
            self._runs[run_id] = Run(self.folder(run_id), self)
        return self._runs[run_id]

    def about(self, name: str) -> "Session":
        return self

    def note(self, text: str) -> None:
        self.greeter.send({"note": text})

    def warn(self, text: str) -> None:
        self.greeter.send({"warn": text})

    def detail(self, text: str) -> None:
        self.greeter.send({"detail": text[:300]})

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        self.greeter.send({"step": title})
        yield
        self.greeter.send({"step": None})
