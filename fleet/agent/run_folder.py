"""The layout of the `fleet/` part of a run folder, for the supervisor and for its readers."""

from __future__ import annotations

import errno
import json
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from fleet.agent.job import ACTIVE_STATES, RESUME
from fleet.agent.scores import aged

# The path of run.json, relative to the run folder.
RECORD_NAME = "fleet/run.json"

# What --force and --allow-mismatch set aside.
PREVIOUS = "fleet/previous"
# A run folder of its own, for --inference on a run that exists.
INFERENCE = "fleet/inference"
# Each behaviour's best model with its checkpoint, laid out as a run folder is.
BEST = "fleet/best"
# Each behaviour's model for Unity at its last checkpoint.
LATEST = "fleet/latest"
# Says what is in those two.
KEPT_MODELS = "fleet/models.json"
# While it exists, the trainer is asked for a checkpoint.
SAVE_REQUEST = "fleet/.save-now"
PICTURES = "fleet/pictures"
FORMAT = 1
LOGS = ("Player.log", "output.log")
CORE = "core.zst"
BACKTRACE = "backtrace.txt"
VIDEO = "video.mp4"
# What a warden reports of an attempt, for exit.json.
REPORTED: dict[str, type] = {
    "reason": str,
    "exit_code": int,
    "signal": str,
    "out_of_memory": bool,
    "calls": int,
    "core_note": str,
    "files_left_out": int,
    "killed_while_quitting": bool,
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

    @property
    def reserve(self) -> Path:
        """Space that a live run keeps, so that its end can be recorded on a full disk."""
        return self.own / ".reserve"

    def release_reserve(self) -> None:
        with suppress(OSError):
            self.reserve.unlink()

    @property
    def previous(self) -> Path:
        return self.path / PREVIOUS

    @property
    def inference(self) -> RunFolder:
        return RunFolder(self.path / INFERENCE)

    def latest(self) -> RunFolder:
        """The folder of the last launch: this one, or that of an inference since."""
        played = self.inference.read_record()
        is_later = played and played.get("after_launch") == self.read_record().get("launch")
        return self.inference if is_later else self

    def live_or_training(self) -> RunFolder:
        """The inference's folder while one is running, and otherwise the training's."""
        latest = self.latest()
        return latest if latest.read_record().get("state") in ACTIVE_STATES else self

    def read_record(self) -> dict[str, Any]:
        return read_json(self.record) or read_json(self.own / ".record-copy")

    def write_record(self, record: dict[str, Any]) -> None:
        """Also writes a copy, which is read if run.json is damaged."""
        write_json(self.record, record, durable=True)
        with suppress(OSError):
            write_json(self.own / ".record-copy", record)

    def is_unused(self) -> bool:
        """Whether it is empty, or holds only a first launch that never got its environments."""
        record = self.read_record()
        is_abandoned = record.get("abandoned") and not (record["resumed"] or record["earlier"])
        return bool(is_abandoned) or not any(self.path.iterdir())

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
        """Writes exit.json for the attempts that a killed supervisor left open."""
        lost = {"reason": "lost", "out_of_memory": False, "core": False, "files_left_out": 0}
        for attempt in self.own.glob("envs/*/*"):
            if attempt.is_dir() and not (attempt / "exit.json").exists():
                with suppress(FileNotFoundError):
                    (attempt / CORE).unlink()  # The crash dump may be incomplete.
                unknown = dict.fromkeys(["started", *REPORTED])
                write_json(attempt / "exit.json", {**unknown, **lost, "ended": now()})

    def write_ends(self, state: str, cause: str, **more: Any) -> None:
        """Records the end of the run, for a supervisor that could not."""
        self.release_reserve()
        ending = {"state": state, "ended": now(), "cause": cause, "fix": RESUME, "suspended": False}
        self.write_record({**self.read_record(), **ending, **more})
        event = {"time": now(), "kind": f"run_{state}", "env": None, "attempt": None}
        append_json(self.events, {**event, "cause": cause})
        self.close_open_attempts()

    def overview(self) -> dict[str, Any]:
        """The data from which the status of the last launch is built."""
        cores, latest = sorted(self.own.glob(f"envs/*/*/{CORE}")), self.latest()
        return {
            **latest._state(),
            "training": None if latest == self else self._state(),
            "models": [it.relative_to(self.path).as_posix() for it in self.models()],
            "cores": [it.relative_to(self.path).as_posix() for it in cores],
        }

    def _state(self) -> dict[str, Any]:
        record, progress = self.read_record(), read_json(self.progress)
        if record.get("state") in ACTIVE_STATES and progress.get("behaviors"):
            with suppress(OSError):  # The supervisor itself may be frozen.
                silence = time.time() - self.progress.stat().st_mtime
                progress["behaviors"] = [aged(it, silence) for it in progress["behaviors"]]
        return {"record": record, "progress": progress}

    def is_private(self, path: Path) -> bool:
        """Whether it is a lock or a draft, which no copy of the run should have."""
        parts = path.relative_to(self.path).parts
        top, *rest = parts[2:] if "/".join(parts[:2]) == INFERENCE and parts[2:] else parts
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
    """Replaces the file atomically. With `durable`, it also survives a power cut."""
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}")
    try:
        with draft.open("w") as file:
            file.write(json.dumps(content, indent=2) + "\n")
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def append_json(path: Path, content: dict[str, Any]) -> None:
    """On a full disk the line is lost, so that the run can go on."""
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
