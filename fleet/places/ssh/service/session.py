"""What lasts between the calls of one connection. Also the reporter, which tells the laptop."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol

from fleet.common.findings import Finding
from fleet.places.local.run import LocalRun
from fleet.runs.names import checked_run_id


class Laptop(Protocol):
    """The host's end of the connection."""

    # Fleet's folder on this host.
    root: Path
    last_request: float

    def send(self, message: dict[str, Any]) -> None: ...


class Session:
    def __init__(self, laptop: Laptop) -> None:
        self.laptop = laptop
        self.root = laptop.root
        self.results = self.root / "runs"
        self.blobs = self.root / "cache" / "blobs"
        # What must stay open until a later call.
        self.held = ExitStack()
        self._runs: dict[str, LocalRun] = {}

    def folder(self, run_id: str) -> Path:
        return (self.results / checked_run_id(run_id)).resolve()

    def run(self, run_id: str) -> LocalRun:
        """Kept, so that polling does not connect to the engine each time."""
        if run_id not in self._runs:
            self._runs[run_id] = LocalRun(self.folder(run_id), self)
        return self._runs[run_id]

    def about(self, name: str) -> "Session":
        return self

    def note(self, text: str) -> None:
        self.laptop.send({"note": text})

    def warn(self, text: str) -> None:
        self.laptop.send({"warn": text})

    def finding(self, finding: Finding) -> None:
        self.warn(f"{finding.cause} {finding.fix}")

    def detail(self, text: str) -> None:
        self.laptop.send({"detail": text[:300]})

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        self.laptop.send({"step": title})
        yield
        self.laptop.send({"step": None})
