"""Player.log."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import IO


class Log:
    def __init__(self, chosen: str | None) -> None:
        self._file: IO[str] = sys.stdout
        if chosen != "-":
            path = Path(chosen or Path.home() / ".config/unity3d/Fleet/BallBalance/Player.log")
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("w", encoding="utf-8", errors="replace")

    def __call__(self, line: str) -> None:
        print(line, file=self._file, flush=True)
