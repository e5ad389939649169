"""Every run-time change that Fleet makes to ML-Agents. docs/architecture.md gives the reasons."""

from __future__ import annotations

import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from mlagents.trainers import learn as learn
from mlagents.trainers.stats import StatsReporter
from mlagents.trainers.subprocess_env_manager import SubprocessEnvManager
from mlagents.trainers.trainer_controller import TrainerController
from mlagents_envs.exception import UnityEnvironmentException

from fleet.agent import cgroups
from fleet.agent.job import Job
from fleet.agent.trainer.environment import LinkedEnvironment
from fleet.agent.trainer.originals import with_originals
from fleet.agent.trainer.progress import Progress


class Stop:
    """Holds SIGINT back until the trainer is between updates, where its model is whole."""

    def __init__(self, asked: threading.Event) -> None:
        self.asked = asked
        self.cut_short = True

    def check(self) -> None:
        if self.asked.is_set():
            raise KeyboardInterrupt


def install(job: Job, supervisor: str, link: Path, interrupted: threading.Event) -> Stop:
    stop = Stop(interrupted)
    LinkedEnvironment.connect_through(supervisor, link, job)
    learn.UnityEnvironment = LinkedEnvironment
    _watch_training(Progress(supervisor), stop)
    _block_on_step_queue(stop)
    _fit_torch_threads()
    _record_original_settings(job)
    return stop


def _watch_training(progress: Progress, stop: Stop) -> None:
    advance = TrainerController.advance
    start_learning = TrainerController.start_learning
    add_stat = StatsReporter.add_stat

    def watched_advance(controller: Any, *arguments: Any) -> Any:
        progress.report(controller.trainers)
        stop.check()
        return advance(controller, *arguments)

    def watched_learning(controller: Any, *arguments: Any) -> None:
        try:
            start_learning(controller, *arguments)
        finally:
            progress.report(controller.trainers, last=True)
        # mlagents-learn exits 0 when interrupted too.
        stop.cut_short = controller._not_done_training()

    def watched_stat(reporter: Any, key: str, value: float, *more: Any, **named: Any) -> None:
        if key == "Environment/Cumulative Reward":
            progress.note_reward(reporter.category, value)
        add_stat(reporter, key, value, *more, **named)

    TrainerController.advance = watched_advance
    TrainerController.start_learning = watched_learning
    StatsReporter.add_stat = watched_stat


def _block_on_step_queue(stop: Stop) -> None:
    """Stock polls the queue in a tight loop, which takes a core from the players."""
    step = SubprocessEnvManager._step
    next_check = 0.0
    found_dead: set[int] = set()

    def check_workers(manager: Any) -> None:
        # Stock would wait for ever. Twice, since a worker's last word may still be queued.
        nonlocal next_check, found_dead
        if time.monotonic() > next_check:
            dead = {id(w.process) for w in manager.env_workers if not w.process.is_alive()}
            if dead & found_dead:
                raise UnityEnvironmentException("One of the trainer's worker processes died.")
            next_check, found_dead = time.monotonic() + 1, dead

    def blocking_step(manager: Any) -> Any:
        manager._queue_steps()
        check_workers(manager)
        while not manager.step_queue._reader.poll(0.2):
            stop.check()
            check_workers(manager)
        return step(manager)

    SubprocessEnvManager._step = blocking_step


def _fit_torch_threads() -> None:
    """Stock's own rule, but stock sees neither cgroup v2 limits nor cpusets."""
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
