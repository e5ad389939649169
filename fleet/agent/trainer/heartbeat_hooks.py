"""The run-time changes to ML-Agents by which the supervisor tells slow work from a hang.

A process beats whenever it completes a piece of work, and once a second while it waits for another.
"""

from __future__ import annotations

import select
from typing import Any

from mlagents.trainers import subprocess_env_manager
from mlagents.trainers.buffer import AgentBuffer
from mlagents.trainers.subprocess_env_manager import UnityEnvWorker
from mlagents.trainers.trainer.rl_trainer import RLTrainer
from mlagents.trainers.trainer_controller import TrainerController

from fleet.agent.heartbeats import Heartbeats

_PIECES_OF_WORK = [
    (TrainerController, "advance"),
    (RLTrainer, "_process_trajectory"),
    (AgentBuffer, "make_mini_batch"),
    (AgentBuffer, "sample_mini_batch"),
]


def install(heartbeats: Heartbeats) -> None:
    for owner, name in _PIECES_OF_WORK:
        _beat_before(owner, name, heartbeats)
    worker, receive = subprocess_env_manager.worker, UnityEnvWorker.recv

    def watched_worker(pipe: Any, steps: Any, factory: Any, env: int, *more: Any) -> None:
        with heartbeats.as_worker(env):
            worker(_BeatingPipe(pipe, heartbeats), steps, factory, env, *more)

    def beating_receive(handle: Any) -> Any:
        while not handle.conn.poll(1):
            heartbeats.beat()
        return receive(handle)

    subprocess_env_manager.worker = watched_worker
    UnityEnvWorker.recv = beating_receive


def _beat_before(owner: type, name: str, heartbeats: Heartbeats) -> None:
    work = getattr(owner, name)

    def beating(*arguments: Any, **named: Any) -> Any:
        heartbeats.beat()
        return work(*arguments, **named)

    setattr(owner, name, beating)


class _BeatingPipe:
    """A worker's end of its pipe to the trainer."""

    def __init__(self, pipe: Any, heartbeats: Heartbeats) -> None:
        self._pipe = pipe
        self._heartbeats = heartbeats
        self._watch = select.poll()
        self._watch.register(pipe, select.POLLIN)
        self.fileno, self.close = pipe.fileno, pipe.close

    def recv(self) -> Any:
        while not self._watch.poll(1000):
            self._heartbeats.beat()
        self._heartbeats.beat()
        return self._pipe.recv()

    def send(self, response: Any) -> None:
        # A large response waits here while the trainer waits for another worker's player.
        with self._heartbeats.unwatched():
            self._pipe.send(response)
