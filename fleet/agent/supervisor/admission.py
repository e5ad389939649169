"""Takes the run folder for one launch, and readies it."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
from typing import IO

from fleet.agent.job import DISK_FULL, Job
from fleet.agent.previous import set_aside
from fleet.agent.publishing import settle
from fleet.agent.run_folder import RunFolder, is_disk_full, read_json
from fleet.agent.scratch import remove_tree

# Enough for the last records and the report.
_RESERVE_BYTES = 1 << 20
_NEEDED_TO_PLAY = (
    *("*/checkpoint.pt", "*/checkpoint", "*/*.ckpt*", "models/**/checkpoint", "models/**/*.ckpt*"),
    *("run_logs/training_status.json", "fleet/resume/*"),
)


class Refusal(Exception):
    pass


class Admission:
    def __init__(self, run: RunFolder, job: Job) -> None:
        self._run = run
        # Where this launch writes. An inference leaves the folder of an existing run as it is.
        self.folder = run.inference if job.inference and job.may_exist else run
        notes = [
            self.folder.read_record(),
            *map(read_json, (self.folder.progress, run.resume_state)),
        ]
        # Whether an engine, or the keeper, has started this launch's supervisor again.
        self.continued = next(filter(None, notes), {}).get("launch") == job.launch
        self.has_set_aside = False
        try:
            self._refuse_other_runs(job)
            self._lock = self._take_lock(job)
            self._prepare(job)
        except OSError as error:
            self.folder.release_reserve()
            if is_disk_full(error):
                raise Refusal(DISK_FULL) from None
            raise Refusal(
                f"Cannot write the folder of the run {job.run_id}: {error.strerror}. "
                "Make it belong to the user who runs the trainer."
            ) from None

    @property
    def after_launch(self) -> str | None:
        """For an inference, the launch that trained its model."""
        return self._run.read_record().get("launch")

    @property
    def is_deleted(self) -> bool:
        return not os.path.exists(self._lock.name)

    def _refuse_other_runs(self, job: Job) -> None:
        if any(it.get("launch") == job.launch for it in self._run.read_record().get("earlier", [])):
            raise Refusal(f"The run {job.run_id} has been started anew since this launch.")
        if not (job.may_exist or self.continued or self._run.is_unused()):
            raise Refusal(
                f"The run {job.run_id} exists. Choose another run id, or --resume or --force."
            )

    def _take_lock(self, job: Job) -> IO[str]:
        self._run.own.mkdir(exist_ok=True)
        lock = (self._run.own / ".lock").open("w")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno == errno.EAGAIN:  # Any other error: this file system has no locks.
                raise Refusal(f"The run {job.run_id} is running. Stop it first.") from None
        return lock

    def _prepare(self, job: Job) -> None:
        settle(self._run)
        if self.continued:
            return
        remove_tree(self._run.inference.path)
        self.folder.own.mkdir(parents=True, exist_ok=True)
        # Random, since a file system may compress zeros to nothing.
        self.folder.reserve.write_bytes(os.urandom(_RESERVE_BYTES))
        if self.folder == self._run and not job.resume:
            self.has_set_aside = set_aside(self._run)
        elif self.folder != self._run and job.resume:
            self._copy_checkpoints()

    def _copy_checkpoints(self) -> None:
        for path in [path for it in _NEEDED_TO_PLAY for path in self._run.path.glob(it)]:
            copy = self.folder.path / path.relative_to(self._run.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
