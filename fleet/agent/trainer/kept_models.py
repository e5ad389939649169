"""Keeps each behaviour's best model, and a model for Unity with each checkpoint."""

from __future__ import annotations

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fleet.agent.publishing import publishing
from fleet.agent.ranking import RecentEpisodes, is_better
from fleet.agent.run_folder import (
    BEST,
    FORMAT,
    KEPT_MODELS,
    LATEST,
    RunFolder,
    read_json,
    write_json,
)
from fleet.agent.trainer.exports import Snapshot, export
from fleet.agent.trainer.models import model_of
from fleet.agent.trainer.progress import Progress

_REWARD, _GROUP_REWARD = "Environment/Cumulative Reward", "Environment/Group Cumulative Reward"
_FIRST_WRITE_SECONDS = 5


class _Budget:
    """Lets some work take only a share of the time."""

    def __init__(self, share: float, delay: float = 0) -> None:
        self.spent = 0.0
        self._share = share
        self._due = time.monotonic() + delay

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @contextmanager
    def spending(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.spent += time.monotonic() - began
            self._due = began + (time.monotonic() - began) / self._share


class KeptModels:
    """A better model is copied in memory, which is quick, and written out less often."""

    def __init__(self, folder: RunFolder, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        earlier = read_json(folder.path / KEPT_MODELS)
        self._written: dict[str, Any] = {"best": {}, "latest": {}, **earlier}
        self._best: dict[str, dict[str, Any]] = dict(self._written["best"])
        self._unwritten: dict[str, Snapshot] = {}
        self._episodes: dict[str, RecentEpisodes] = defaultdict(RecentEpisodes)
        self._lessons: dict[str, int] = {}
        self._copying, self._writing = _Budget(0.005), _Budget(0.01, _FIRST_WRITE_SECONDS)
        self._has_failed = False

    @property
    def summary(self) -> dict[str, dict[str, Any]]:
        return dict(self._written["best"])

    @property
    def seconds_spent(self) -> float:
        return self._copying.spent + self._writing.spent

    @property
    def has_unwritten(self) -> bool:
        return bool(self._unwritten)

    @property
    def is_write_due(self) -> bool:
        return self.has_unwritten and self._writing.is_due

    def note_stat(self, category: str, key: str, value: float) -> None:
        if key in (_REWARD, _GROUP_REWARD):
            recent = self._episodes[category]
            (recent.own if key == _REWARD else recent.of_group).append(float(value))

    def note_lessons(self, lessons: dict[str, int]) -> None:
        if lessons != self._lessons:
            self._lessons = lessons
            self._episodes.clear()

    def forget(self, name: str) -> None:
        """For a behaviour whose network has changed."""
        self._best.pop(name, None)

    def consider(self, name: str, trainer: Any, *, is_last: bool = False) -> None:
        """Called before an update, while the weights are those that played the episodes."""
        if self._has_failed or not (is_last or self._copying.is_due):
            return
        recent, best = self._episodes[trainer.stats_reporter.category], self._best.get(name)
        score = recent.score(getattr(trainer, "current_elo", None))
        if not score:
            return
        entry = {"step": int(trainer.get_step), **score, "lessons": self._lessons}
        # The last weights may come from an update that no episode has tried.
        if is_better({**entry, "episodes": 0} if is_last else entry, best):
            with self._copying.spending(), self._never_fatal():
                if model_of(trainer).is_finite():
                    self._unwritten[name] = Snapshot(name, model_of(trainer))
                    self._best[name] = entry

    def write_best(self) -> None:
        """Only between updates."""
        with self._writing.spending(), self._never_fatal():
            with publishing(self._folder) as draft:
                written = self.add_to(draft, {})
            self.published(written)

    def add_to(self, draft: Path, saved: dict[str, Any]) -> dict[str, Any]:
        """Adds to a draft of the run folder, which has the checkpoints of those in `saved`."""
        best, latest = dict(self._written["best"]), dict(self._written["latest"])
        with self._never_fatal():
            for name, snapshot in self._unwritten.items():
                file = snapshot.write(draft / BEST).relative_to(draft).as_posix()
                best[name] = {**self._best[name], "file": file}
            for name, trainer in saved.items() if not self._has_failed else []:
                latest[name] = self._latest(name, trainer, draft)
        written = {"format": FORMAT, "best": best, "latest": {} if self._has_failed else latest}
        (draft / KEPT_MODELS).parent.mkdir(exist_ok=True)
        write_json(draft / KEPT_MODELS, written)
        return written

    def published(self, written: dict[str, Any]) -> None:
        self._written = written
        self._unwritten.clear()

    def _latest(self, name: str, trainer: Any, draft: Path) -> dict[str, Any]:
        """`newer_than` tells a reader whether mlagents-learn has exported a model since."""
        model, step = model_of(trainer), int(trainer.get_step)
        stocks = model.exports[:1]
        if model.is_exported_at(step):
            file = stocks[0].resolve().relative_to(self._folder.path)
        else:
            file = export(name, model, draft / LATEST).relative_to(draft)
        digest = hashlib.sha256(stocks[0].read_bytes()).hexdigest() if stocks else None
        return {"step": step, "file": file.as_posix(), "newer_than": digest}

    @contextmanager
    def _never_fatal(self) -> Iterator[None]:
        """A plugin's trainer may not export as expected, and that must not end its training."""
        try:
            yield
        except OSError:
            raise
        except Exception as error:
            self._has_failed = True
            self._unwritten.clear()
            self._progress.event("best_failed", text=f"{type(error).__name__}: {error}"[:300])
