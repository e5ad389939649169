"""Messages and progress go to stderr. Answers go to stdout."""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.status import Status
from rich.text import Text

# Without a terminal, a slow step shows a line of its output this often.
_DETAIL_SECONDS = 10


def plain(text: object) -> str:
    """Names and logs are the user's and the game's, and must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", re.sub(r"\x1b\[[0-9;]*m", "", str(text)))


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [["-" if cell is None else plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


class Output:
    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
        self._title = ""
        self._spinner: Status | None = None
        self._last_shown = 0.0

    @property
    def interactive(self) -> bool:
        return sys.stderr.isatty() and not self.console.is_dumb_terminal

    def note(self, text: str, style: str = "") -> None:
        self.console.print(Text(plain(text), style))

    def warn(self, text: str) -> None:
        self.note(f"Warning: {text}", "yellow")

    def error(self, cause: str, fix: str) -> None:
        self.note(f"Error: {cause}", "red")
        self.note(fix)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        began = self._last_shown = time.monotonic()
        self._title = plain(title)
        if self.interactive:
            with self.console.status(Text(self._title)) as self._spinner:
                yield
            self.note(f"{title} ({time.monotonic() - began:.0f} s)")
        else:
            self.note(f"{title} ...")
            yield

    def detail(self, text: str) -> None:
        if self._spinner:
            line = Text.assemble(self._title, "  ", (plain(text), "dim"))
            line.truncate(self.console.width - 3, overflow="ellipsis")
            self._spinner.update(line)
        elif time.monotonic() - self._last_shown > _DETAIL_SECONDS:
            self._last_shown = time.monotonic()
            self.note(f"  {text[:120]}")
