"""How library code tells the user what it is doing, without printing."""

from contextlib import AbstractContextManager
from typing import Protocol

from fleet.common.findings import Finding


class Reporter(Protocol):
    def about(self, name: str) -> "Reporter":
        """One for work that goes on beside other work, such as on one of several hosts."""

    def note(self, text: str) -> None: ...

    def warn(self, text: str) -> None: ...

    def finding(self, finding: Finding) -> None: ...

    def step(self, title: str) -> AbstractContextManager[None]:
        """Spans one piece of slow work."""

    def detail(self, text: str) -> None:
        """The latest output of the current step."""
