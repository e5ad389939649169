"""Writes run.json, events.jsonl and progress.json."""

from __future__ import annotations

import errno
import fcntl
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from fleet.agent.job import ACTIVE_STATES, Job
from fleet.agent.run_folder import FORMAT, RunFolder, append_json, now, read_json, write_json
from fleet.agent.supervisor.history import History

_KEPT_OF_EARLIER_LAUNCHES = (
    "launch",
    "state",
    "started",
    "ended",
    "cause",
    "plan",
    "images",
    "resumed",
    "offsets",
)


@dataclass(frozen=True)
class Failure:
    cause: str
    fix: str
    # Lines from the logs that show the cause.
    excerpt: list[str] = field(default_factory=list)
    # The folder of the attempt that ended the run, if one did.
    culprit: str | None = None


class Refusal(Exception):
    pass


class Journal:
    def __init__(self, folder: RunFolder, job: Job) -> None:
        self.folder = folder
        self.history = History(folder.history)
        self._launch = job.launch
        before = read_json(folder.record)
        # Whether an engine, or the keeper, has started this launch's supervisor again.
        self.continued = before.get("launch") == job.launch
        self._claim(job)
        self._record = before if self.continued else self._new_record(job, before)
        cut_off = self.continued and not before["suspended"]
        if cut_off and before["state"] not in ACTIVE_STATES:
            raise Refusal(f"The run {job.run_id} is over: {before['state']}.")
        self.was_stopping = cut_off and before["state"] == "stopping"
        self.interruption = "was lost with its supervisor" if cut_off else None
        self._progress = read_json(folder.progress) if self.continued else {}
        if self._progress.get("launch") != job.launch:
            self._progress = {}
        with suppress(OSError):
            folder.close_open_attempts()
        self.set_state("running", ended=None, suspended=False)

    def _new_record(self, job: Job, before: dict[str, Any]) -> dict[str, Any]:
        folder, earlier = self.folder, list(before.get("earlier", []))
        if before:
            earlier.append({key: before.get(key) for key in _KEPT_OF_EARLIER_LAUNCHES})
        return {
            "format": FORMAT,
            "run_id": job.run_id,
            "launch": job.launch,
            "started": now(),
            **dict.fromkeys(["state", "ended", "cause", "fix", "culprit"]),
            "excerpt": [],
            "resumed": job.resume,
            "trainer_restarts": 0,
            "trainer_deaths_since_checkpoint": 0,
            **job.about,
            # Where this launch's part of each growing file begins, and its attempts.
            "offsets": {
                path.name: path.stat().st_size if path.exists() else 0
                for path in (folder.trainer_log, folder.events, folder.history)
            },
            "first_attempts": [folder.next_attempt(env) for env in range(job.num_envs)],
            "earlier": earlier,
        }

    def restarts_so_far(self, env: int) -> int:
        return int(self._progress["envs"][env]["restarts"]) if self._progress else 0

    def training_so_far(self) -> dict[str, Any]:
        return {key: value for key, value in self._progress.items() if key == "behaviors"}

    def players_so_far(self) -> list[int]:
        firsts = enumerate(self._record["first_attempts"])
        return [self.folder.next_attempt(env) - first for env, first in firsts]

    def note_trainer_lost(self, text: str) -> int:
        """Returns how often that has happened since the last checkpoint."""
        self._record["trainer_restarts"] += 1
        self._record["trainer_deaths_since_checkpoint"] += 1
        self.event("trainer_lost", text=text)
        self._save()
        return int(self._record["trainer_deaths_since_checkpoint"])

    def set_state(self, state: str, **fields: Any) -> None:
        self._record.update(state=state, **fields)
        self.event(f"run_{state}", **({"cause": fields["cause"]} if "cause" in fields else {}))
        self._save()

    def event(
        self, kind: str, env: int | None = None, attempt: int | None = None, **more: Any
    ) -> None:
        append_json(
            self.folder.events,
            {"time": now(), "kind": kind, "env": env, "attempt": attempt, **more},
        )
        # A trainer that dies at one step each time may save on its way down, but gets no further.
        if kind == "checkpoint_saved" and more["steps"] != self._record.get("checkpoint"):
            self._record.update(checkpoint=more["steps"], trainer_deaths_since_checkpoint=0)
            self._save()

    def _save(self) -> None:
        with suppress(OSError):  # A full disk must not keep the run from ending.
            write_json(self.folder.record, self._record, durable=True)

    def progress(self, **content: Any) -> None:
        with suppress(OSError):
            write_json(self.folder.progress, {"launch": self._launch, "time": now(), **content})

    def _claim(self, job: Job) -> None:
        try:
            if not (job.may_exist or self.continued) and any(self.folder.path.iterdir()):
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
