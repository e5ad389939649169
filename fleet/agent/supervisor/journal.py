"""Writes run.json, events.jsonl and progress.json."""

from __future__ import annotations

import errno
import fcntl
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from fleet.agent.job import Job
from fleet.agent.run_folder import FORMAT, RunFolder, now, read_json, write_json

_KEPT_OF_EARLIER_LAUNCHES = ("launch", "state", "started", "ended", "cause", "plan", "images")


@dataclass(frozen=True)
class Failure:
    cause: str
    fix: str
    # Lines from the logs that show the cause.
    excerpt: list[str] = field(default_factory=list)


class Refusal(Exception):
    pass


class Journal:
    def __init__(self, folder: RunFolder, job: Job) -> None:
        self.folder = folder
        self._launch = job.launch
        self._claim(job)
        before = read_json(folder.record)
        earlier = list(before.get("earlier", []))
        if before:
            earlier.append({key: before.get(key) for key in _KEPT_OF_EARLIER_LAUNCHES})
        self._record = {
            "format": FORMAT,
            "run_id": job.run_id,
            "launch": job.launch,
            "started": now(),
            "state": None,
            "ended": None,
            "cause": None,
            "fix": None,
            "excerpt": [],
            **job.about,
            # Where this launch's part of each growing file begins.
            "offsets": {
                path.name: path.stat().st_size if path.exists() else 0
                for path in (folder.trainer_log, folder.events)
            },
            "earlier": earlier,
        }
        self.set_state("running")

    def set_state(self, state: str, **fields: Any) -> None:
        self._record.update(state=state, **fields)
        self.event(f"run_{state}", **({"cause": fields["cause"]} if "cause" in fields else {}))
        with suppress(OSError):  # A full disk must not keep the run from ending.
            write_json(self.folder.record, self._record)

    def event(
        self, kind: str, env: int | None = None, attempt: int | None = None, **more: Any
    ) -> None:
        line = json.dumps({"time": now(), "kind": kind, "env": env, "attempt": attempt, **more})
        with suppress(OSError), self.folder.events.open("a") as events:
            events.write(line + "\n")

    def progress(self, **content: Any) -> None:
        with suppress(OSError):
            write_json(self.folder.progress, {"launch": self._launch, "time": now(), **content})

    def _claim(self, job: Job) -> None:
        try:
            if not job.may_exist and any(self.folder.path.iterdir()):
                raise Refusal(
                    f"The run {job.run_id} exists. Choose another run id, or --resume or --force."
                )
            self.folder.own.mkdir(exist_ok=True)
            self._lock = (self.folder.own / ".lock").open("w")
        except OSError as error:
            raise Refusal(
                f"Cannot write the folder of the run {job.run_id}: {error.strerror}. "
                "Make it belong to the user who runs the trainer."
            ) from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno == errno.EAGAIN:  # Any other error: this file system has no locks.
                raise Refusal(f"The run {job.run_id} is running. Stop it first.") from None
