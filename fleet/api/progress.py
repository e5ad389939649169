"""Passes what Fleet is doing to the caller's callback, or to nobody."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from fleet.common.findings import Finding

Kind = Literal["note", "warning", "step", "detail"]


@dataclass(frozen=True)
class Progress:
    # A `step` is slow work that begins, and a `detail` is a line of its output.
    kind: Kind
    text: str
    # The host that it concerns, if any.
    about: str | None = None

    def __str__(self) -> str:
        return f"{self.about}: {self.text}" if self.about else self.text


Callback = Callable[[Progress], object] | None


class CallbackReporter:
    def __init__(self, callback: Callback, subject: str | None = None) -> None:
        self._callback = callback
        self._subject = subject

    def about(self, name: str) -> "CallbackReporter":
        return CallbackReporter(self._callback, name)

    def note(self, text: str) -> None:
        self._tell("note", text)

    def warn(self, text: str) -> None:
        self._tell("warning", text)

    def finding(self, finding: Finding) -> None:
        self._tell("warning", f"{finding.cause} {finding.fix}")

    def detail(self, text: str) -> None:
        self._tell("detail", text)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        self._tell("step", title)
        yield

    def _tell(self, kind: Kind, text: str) -> None:
        if self._callback:
            self._callback(Progress(kind, text, self._subject))
