"""Installs Fleet's run-time changes to ML-Agents. docs/architecture.md gives the reasons."""

from __future__ import annotations

import platform
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from mlagents.trainers import learn as learn
from mlagents.trainers.stats import StatsReporter
from mlagents.trainers.trainer_controller import TrainerController
from mlagents_envs.exception import (
    UnityCommunicatorStoppedException as UnityCommunicatorStoppedException,
)

from fleet.agent import cgroups
from fleet.agent.heartbeats import Heartbeats
from fleet.agent.job import Job, TrainerStart
from fleet.agent.trainer import heartbeat_hooks, pace_hooks, resume_hooks, save_hooks, worker_hooks
from fleet.agent.trainer.checkpoints import Checkpoints
from fleet.agent.trainer.environment import LinkedEnvironment
from fleet.agent.trainer.originals import with_originals
from fleet.agent.trainer.pace import Pace
from fleet.agent.trainer.progress import Progress
from fleet.agent.trainer.speedups import hooks as speedups

_PACKAGES = (
    "mlagents.trainers",
    "mlagents_envs",
    "torch",
    "tensorflow",
    "numpy",
    "google.protobuf",
    "grpc",
)


class Stop:
    """Delays a stop signal until the trainer is between updates, when its model is consistent."""

    def __init__(self, asked: threading.Event) -> None:
        self.asked = asked
        self.state = "stopped"

    def check(self) -> None:
        if self.asked.is_set():
            raise KeyboardInterrupt


def install(job: Job, start: TrainerStart, interrupted: threading.Event) -> Stop:
    pace = Pace(job.num_envs)
    stop, progress = Stop(interrupted), Progress(start.supervisor, pace, has_goal=not job.inference)
    heartbeats = Heartbeats(Path())
    checkpoints = Checkpoints(job, start, progress)
    LinkedEnvironment.connect_through(job, start, pace, heartbeats)
    learn.UnityEnvironment = LinkedEnvironment
    _watch_training(progress, stop, checkpoints, pace_hooks.Backlog(job.num_envs, pace, progress))
    pace_hooks.time_updates(pace)

    def while_waiting() -> None:
        heartbeats.beat()
        stop.check()

    worker_hooks.install(while_waiting, pace)
    heartbeat_hooks.install(heartbeats)
    resume_hooks.install(job, checkpoints)
    save_hooks.install(checkpoints)
    speedups.install(job, progress.event, heartbeats.beat)
    _fit_torch_threads()
    _record_original_settings(job)
    progress.event("trainer_started", versions=_versions())
    return stop


def _watch_training(
    progress: Progress, stop: Stop, checkpoints: Checkpoints, backlog: pace_hooks.Backlog
) -> None:
    advance = TrainerController.advance
    start_learning = TrainerController.start_learning
    add_stat = StatsReporter.add_stat

    def watched_advance(controller: Any, manager: Any) -> Any:
        backlog.look(controller.trainers, manager.agent_managers)
        progress.report(controller.trainers)
        stop.check()
        checkpoints.save_if_due(controller)
        return advance(controller, manager)

    def watched_learning(controller: Any, *arguments: Any) -> None:
        checkpoints.restore_lessons(controller)
        try:
            start_learning(controller, *arguments)
        finally:
            checkpoints.save(controller)
            progress.report(controller.trainers, last=True)
        # mlagents-learn exits 0 when it was interrupted, or could not write its model.
        if progress.has_failed:
            stop.state = "failed"
        elif not controller._not_done_training():
            stop.state = "finished"

    def watched_stat(reporter: Any, key: str, value: float, *more: Any, **named: Any) -> None:
        if key == "Environment/Cumulative Reward":
            progress.note_reward(reporter.category, value)
        add_stat(reporter, key, value, *more, **named)

    TrainerController.advance = watched_advance
    TrainerController.start_learning = watched_learning
    StatsReporter.add_stat = watched_stat


def _fit_torch_threads() -> None:
    """Applies ML-Agents' own rule, but counts cgroup v2 limits and cpusets, which it ignores."""
    torch = sys.modules.get("torch")
    if torch is not None:
        cpus = cgroups.usable_cpus()
        torch.set_num_threads(max(1, min(4, int(cpus) // 2)))
        device = "CUDA is available" if torch.cuda.is_available() else "no GPU"
        print(f"[Fleet] CPUs: {cpus:g}; torch threads: {torch.get_num_threads()}; {device}")


def _record_original_settings(job: Job) -> None:
    write = getattr(learn, "write_run_options", None)  # From 0.17.
    if write is not None:
        learn.write_run_options = lambda folder, options: write(
            folder, SimpleNamespace(as_dict=lambda: with_originals(options.as_dict(), job))
        )


def _versions() -> dict[str, str]:
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in _PACKAGES}
    return {"Python": platform.python_version(), **{k: str(v) for k, v in loaded.items() if v}}
