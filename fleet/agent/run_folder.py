"""The layout of the `fleet/` part of a run folder, for the supervisor and for its readers."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

FORMAT = 1


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def own(self) -> Path:
        return self.path / "fleet"

    @property
    def record(self) -> Path:
        return self.own / "run.json"

    @property
    def progress(self) -> Path:
        return self.own / "progress.json"

    @property
    def events(self) -> Path:
        return self.own / "events.jsonl"

    @property
    def trainer_log(self) -> Path:
        return self.own / "trainer.log"

    def attempt(self, env: int, attempt: int) -> Path:
        return self.own / "envs" / str(env) / str(attempt)

    def attempts(self, env: int) -> list[int]:
        names = (path.name for path in (self.own / "envs" / str(env)).glob("*"))
        return sorted(int(name) for name in names if name.isascii() and name.isdigit())

    def models(self) -> list[Path]:
        """The exported models, from 0.17 on or from 0.16."""
        found = [*self.path.glob("*.onnx"), *self.path.glob("*.nn")]
        return sorted(found or self.path.glob("models/**/*.nn"))


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def write_json(path: Path, content: dict[str, Any]) -> None:
    """A reader sees the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(json.dumps(content, indent=2) + "\n")
    draft.replace(path)


def last_lines(path: Path, count: int) -> list[str]:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 16384))
            text = file.read(16384).decode(errors="replace")
    except OSError:
        return []
    return [line.rstrip() for line in text.splitlines() if line.strip()][-count:]
