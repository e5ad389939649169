"""The run-time changes to ML-Agents that keep one worker from holding up the rest."""

from __future__ import annotations

import multiprocessing
import os
import select
import signal
import time
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, Callable

from mlagents.trainers import subprocess_env_manager
from mlagents.trainers.subprocess_env_manager import SubprocessEnvManager
from mlagents_envs.exception import UnityEnvironmentException

from fleet.agent.trainer.environment import LinkedEnvironment
from fleet.agent.trainer.pace import Pace


def install(while_waiting: Callable[[], None], pace: Pace) -> None:
    _block_on_step_queue(while_waiting, pace)
    _interrupt_workers_on_reset()
    _read_behaviors_from_live_worker()
    # A worker forwards SIGTERM to the trainer, so ML-Agents must end a stuck one with SIGKILL.
    multiprocessing.Process.terminate = multiprocessing.Process.kill  # type: ignore[method-assign]


def _block_on_step_queue(while_waiting: Callable[[], None], pace: Pace) -> None:
    """ML-Agents polls the queue in a tight loop, which takes a CPU from the players."""
    step = SubprocessEnvManager._step
    next_check = 0.0
    found_dead: set[int] = set()

    def check_workers(manager: Any) -> None:
        # ML-Agents would wait for ever. Checked twice: a worker's last message may be queued.
        nonlocal next_check, found_dead
        if time.monotonic() > next_check:
            dead = {id(w.process) for w in manager.env_workers if not w.process.is_alive()}
            if dead & found_dead:
                raise UnityEnvironmentException("One of the trainer's worker processes died.")
            next_check, found_dead = time.monotonic() + 1, dead

    def blocking_step(manager: Any) -> Any:
        manager._queue_steps()
        check_workers(manager)
        began, steps = time.monotonic(), select.poll()
        steps.register(manager.step_queue._reader, select.POLLIN)
        while not steps.poll(200):
            while_waiting()
            check_workers(manager)
        pace.note_wait(began)
        return step(manager)

    SubprocessEnvManager._step = blocking_step


def _interrupt_workers_on_reset() -> None:
    """A worker that is mid-step learns from its pipe that the trainer wants it."""
    worker, reset = subprocess_env_manager.worker, SubprocessEnvManager._reset_env

    def attentive_worker(pipe: Any, *arguments: Any) -> None:
        LinkedEnvironment.requests = pipe.fileno()
        signal.signal(signal.SIGTERM, lambda *_: os.kill(os.getppid(), signal.SIGTERM))
        # So that waking a worker does not take the trainer's core from it.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        worker(pipe, *arguments)

    def announced_reset(manager: Any, *arguments: Any, **named: Any) -> Any:
        for busy in (it for it in manager.env_workers if it.waiting):
            busy.send(None)  # No such command exists, so it is read and passed over.
        return reset(manager, *arguments, **named)

    subprocess_env_manager.worker = attentive_worker
    SubprocessEnvManager._reset_env = announced_reset


def _read_behaviors_from_live_worker() -> None:
    """Older releases ask only the first worker for the behaviours, and it may have no player."""

    def ask(stock: Callable[[Any], Any], manager: Any) -> Any:
        live = [it for it in manager.env_workers if it.previous_step.current_all_step_result]
        return stock(SimpleNamespace(env_workers=live or manager.env_workers))

    for name in ("external_brains", "training_behaviors"):
        if name in vars(SubprocessEnvManager):
            stock = vars(SubprocessEnvManager)[name].fget
            setattr(SubprocessEnvManager, name, property(partial(ask, stock)))
