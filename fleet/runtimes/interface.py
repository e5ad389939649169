"""What every runtime does."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Protocol

from fleet.runs.plan import HostFacts, Plan
from fleet.runs.records import Record


@dataclass(frozen=True)
class Prepared:
    """The software of a run, ready to start."""

    # For run.json and `fleet build --json`: each part's name, and its id where it has one.
    images: dict[str, Any]
    uses: list[str]
    built: list[str]


class Unusable(Exception):
    """Why a runtime cannot work here, and what would mend that."""

    def __init__(self, reason: str, fix: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix


class Runtime(Protocol):
    def facts(self) -> HostFacts: ...

    def prepare(self, plan: Plan) -> Prepared: ...

    def start(self, plan: Plan, prepared: Prepared, record: Record) -> None: ...

    def is_alive(self, record: Record) -> bool: ...

    def interrupt(self, record: Record) -> None:
        """Asks the supervisor to stop the run."""

    def last_words(self, record: Record) -> str:
        """What is known of the death of a supervisor that could not record it."""

    def remove(self, record: Record) -> None:
        """Kills and removes whatever is left of the run, except its results."""

    def prune(self, unused_since: float, spared: Collection[str]) -> list[str]: ...
