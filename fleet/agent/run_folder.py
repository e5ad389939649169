"""The layout of the `fleet/` part of a run folder, for the supervisor and for its readers."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from fleet.agent.job import RESUME

# As listings and evidence name it.
RECORD_NAME = "fleet/run.json"

FORMAT = 1
LOGS = ("Player.log", "output.log")
CORE = "core.zst"
BACKTRACE = "backtrace.txt"
# What a warden reports of an attempt, for exit.json.
REPORTED: dict[str, type] = {
    "reason": str,
    "exit_code": int,
    "signal": str,
    "out_of_memory": bool,
    "calls": int,
    "core_note": str,
    "files_left_out": int,
    "signature": str,
    "fault": str,
    "top_frame": str,
    "method": str,
}


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def own(self) -> Path:
        return self.path / "fleet"

    @property
    def record(self) -> Path:
        return self.path / RECORD_NAME

    @property
    def progress(self) -> Path:
        return self.own / "progress.json"

    @property
    def events(self) -> Path:
        return self.own / "events.jsonl"

    @property
    def trainer_log(self) -> Path:
        return self.own / "trainer.log"

    @property
    def history(self) -> Path:
        return self.own / "history.jsonl"

    @property
    def report(self) -> Path:
        return self.own / "report.html"

    @property
    def snapshot(self) -> Path:
        return self.own / "snapshot.json"

    @property
    def resume_state(self) -> Path:
        return self.own / "resume" / "state.json"

    def opponents(self, behavior: str) -> Path:
        return self.own / "resume" / f"{behavior}.npz"

    def attempt(self, env: int, attempt: int) -> Path:
        return self.own / "envs" / str(env) / str(attempt)

    def attempts(self, env: int) -> list[int]:
        names = (path.name for path in (self.own / "envs" / str(env)).glob("*"))
        return sorted(int(name) for name in names if name.isascii() and name.isdigit())

    def next_attempt(self, env: int) -> int:
        return max(self.attempts(env), default=-1) + 1

    def close_open_attempts(self) -> None:
        """Those that a supervisor left when it was killed."""
        lost = {"reason": "lost", "out_of_memory": False, "core": False, "files_left_out": 0}
        for attempt in self.own.glob("envs/*/*"):
            if attempt.is_dir() and not (attempt / "exit.json").exists():
                with suppress(FileNotFoundError):
                    (attempt / CORE).unlink()  # It may be only the start of one.
                unknown = dict.fromkeys(["started", *REPORTED])
                write_json(attempt / "exit.json", {**unknown, **lost, "ended": now()})

    def write_ends(self, state: str, cause: str) -> None:
        """For a supervisor that could not."""
        ending = {"state": state, "ended": now(), "cause": cause, "fix": RESUME, "suspended": False}
        write_json(self.record, {**read_json(self.record), **ending})
        event = {"time": now(), "kind": f"run_{state}", "env": None, "attempt": None}
        append_json(self.events, {**event, "cause": cause})
        self.close_open_attempts()

    def overview(self) -> dict[str, Any]:
        """What a status is made of."""
        cores = sorted(self.own.glob(f"envs/*/*/{CORE}"))
        return {
            "record": read_json(self.record),
            "progress": read_json(self.progress),
            "models": [it.relative_to(self.path).as_posix() for it in self.models()],
            "cores": [it.relative_to(self.path).as_posix() for it in cores],
        }

    def is_private(self, path: Path) -> bool:
        """Whether it is a lock or a draft, which no copy of the run should have."""
        top, *rest = path.relative_to(self.path).parts
        return top == self.own.name and bool(rest) and rest[0].startswith(".")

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


def write_json(path: Path, content: dict[str, Any], *, durable: bool = False) -> None:
    """A reader sees the old file or the new one, never a part. Durable: after a power cut too."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with draft.open("w") as file:
        file.write(json.dumps(content, indent=2) + "\n")
        file.flush()
        if durable:
            os.fsync(file.fileno())
    draft.replace(path)


def append_json(path: Path, content: dict[str, Any]) -> None:
    """A full disk costs the line, but must not end the run."""
    with suppress(OSError), path.open("a") as file:
        file.write(json.dumps(content) + "\n")


def last_text(path: Path, size: int) -> str:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - size))
            return file.read(size).decode(errors="replace")
    except OSError:
        return ""


def last_lines(path: Path, count: int) -> list[str]:
    return [line.rstrip() for line in last_text(path, 16384).splitlines() if line.strip()][-count:]
