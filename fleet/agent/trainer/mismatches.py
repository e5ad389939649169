"""Decides what becomes of a resumed run whose policy does not fit its checkpoint."""

from __future__ import annotations

import os
from typing import NoReturn

from fleet.agent.job import EXIT_CODES, Job
from fleet.agent.previous import copy_aside
from fleet.agent.run_folder import PREVIOUS, RunFolder, read_json, write_json
from fleet.agent.trainer.progress import Progress

_CURVES = ("*/events.out.tfevents*", "summaries/*/events.out.tfevents*")


class Mismatches:
    def __init__(self, job: Job, folder: RunFolder, progress: Progress) -> None:
        self._job = job
        self._folder = folder
        self._progress = progress
        self._earlier_curves = {path for it in _CURVES for path in folder.path.glob(it)}
        self._allowed: set[str] = set()

    def meet(self, behavior: str, problem: str) -> None:
        """Returns only if the user has allowed it, and the old files are safe."""
        cause = f"{behavior} does not fit its checkpoint: {problem}."
        if not self._job.allow_mismatch:
            self._refuse(cause)
        if behavior not in self._allowed:
            self._allowed.add(behavior)
            self._progress.event("mismatch_allowed", behavior=behavior, text=problem)
            self._keep_old_files()

    def _refuse(self, cause: str) -> NoReturn:
        """Leaves at once, since stock saves the new policy on every way out."""
        if not self._allowed:
            for path in {path for it in _CURVES for path in self._folder.path.glob(it)}:
                if path not in self._earlier_curves and path.stat().st_size < 1 << 14:
                    path.unlink()  # A trainer begins one with its settings, before it loads.
        fix = (
            "Undo that change, or train under another --run-id. --allow-mismatch loads what still "
            f"fits and trains on, and keeps the old models in {PREVIOUS}."
        )
        self._progress.fail(f"{cause} Its model is untouched.", fix, "refused")
        os._exit(EXIT_CODES["refused"])

    def _keep_old_files(self) -> None:
        """Once in a launch, so that a second behaviour or trainer does not displace them."""
        note = self._folder.own / ".kept-for"
        if not self._job.inference and read_json(note).get("launch") != self._job.launch:
            copy_aside(self._folder)
            write_json(note, {"launch": self._job.launch})
            self._progress.event("models_set_aside", folder=PREVIOUS)
