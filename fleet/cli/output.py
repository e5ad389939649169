"""Messages and progress go to stderr. Answers go to stdout."""

import json
import re
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from fleet.common.findings import Finding

# Without a terminal, a slow step shows a line of its output this often.
_DETAIL_SECONDS = 10


def plain(text: object) -> str:
    """Removes control characters, since names and logs come from the user and the game."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", re.sub(r"\x1b\[[0-9;]*m", "", str(text)))


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [["-" if cell is None else plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


class _Screen:
    """The bottom of the terminal, with a line for each step that is under way."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
        self._spinners: list[Spinner] = []
        self._changing = threading.Lock()
        self._live = Live(console=self.console, transient=True, get_renderable=self._lines)

    def _lines(self) -> Group:
        return Group(*self._spinners)

    @contextmanager
    def spinner(self, title: str) -> Iterator[Spinner]:
        spinner = Spinner("dots", Text(title))
        with self._changing:
            self._spinners.append(spinner)
            self._live.start()
        try:
            yield spinner
        finally:
            with self._changing:
                self._spinners.remove(spinner)
                if not self._spinners:
                    self._live.stop()


class Output:
    def __init__(self, prefix: str = "", screen: _Screen | None = None) -> None:
        self._prefix = prefix
        self._screen = screen or _Screen()
        self.console = self._screen.console
        self._steps: list[tuple[str, Spinner]] = []
        self._last_shown = 0.0

    @property
    def interactive(self) -> bool:
        return sys.stderr.isatty() and not self.console.is_dumb_terminal

    def about(self, name: str) -> "Output":
        return Output(f"{name}: ", self._screen)

    def note(self, text: str, style: str = "") -> None:
        lines = plain(text).split("\n")
        self.console.print(Text("\n".join(self._prefix + line for line in lines), style))

    def warn(self, text: str) -> None:
        self.note(f"Warning: {text}", "yellow")

    def finding(self, finding: Finding) -> None:
        colour = {"error": "red", "warning": "yellow"}.get(finding.severity, "")
        self.note(f"{finding.severity.capitalize()}: {finding.cause}", colour)
        self.note(finding.fix)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        began = self._last_shown = time.monotonic()
        if not self.interactive:
            self.note(f"{title} ...")
            yield
            return
        with self._screen.spinner(plain(self._prefix + title)) as spinner:
            self._steps.append((plain(self._prefix + title), spinner))
            try:
                yield
            finally:
                self._steps.pop()
        self.note(f"{title} ({time.monotonic() - began:.0f} s)")

    def detail(self, text: str) -> None:
        if self._steps:
            title, spinner = self._steps[-1]
            line = Text.assemble(title, "  ", (plain(text), "dim"))
            line.truncate(self.console.width - 3, overflow="ellipsis")
            spinner.update(text=line)
        elif time.monotonic() - self._last_shown > _DETAIL_SECONDS:
            self._last_shown = time.monotonic()
            self.note(f"  {text[:120]}")
