"""`UnityEnvironment`s whose players run elsewhere, under wardens."""

from __future__ import annotations

import signal
from functools import partial
from pathlib import Path
from typing import Any

from mlagents_envs import environment

from fleet.agent import processes, wire
from fleet.agent.heartbeats import Heartbeats
from fleet.agent.job import Job, TrainerStart
from fleet.agent.trainer.channel import Channel
from fleet.agent.trainer.communicator import LinkCommunicator
from fleet.agent.trainer.pace import Pace
from fleet.agent.trainer.seeds import player_seed


class LaunchlessEnvironment(environment.UnityEnvironment):  # type: ignore[misc]
    """Starts no player. A subclass gives the communicator that reaches one."""

    def __init__(self, **options: Any) -> None:
        if hasattr(environment, "env_utils"):  # From 0.17, launching is a plain function.
            environment.env_utils.launch_executable = lambda *_: None
        super().__init__(**options)

    # The rest is for 0.16.
    def get_communicator(self, *arguments: Any) -> Any:
        return self._get_communicator(*arguments)

    def executable_launcher(self, *_: object) -> None:
        pass

    @staticmethod
    def validate_environment_path(path: str) -> str:
        return path


class LinkedEnvironment(LaunchlessEnvironment):
    """For mlagents-learn's workers."""

    _job: Job
    _start: TrainerStart
    _pace: Pace
    _heartbeats: Heartbeats
    # In a worker, the descriptor of its pipe from the trainer.
    requests: int
    # Where each worker notes how many players it has replaced, if anything reads that.
    players_so_far: Any = None

    @classmethod
    def connect_through(cls, job: Job, start: TrainerStart, pace: Pace, beats: Heartbeats) -> None:
        cls._job, cls._start, cls._pace, cls._heartbeats = job, start, pace, beats

    def __init__(self, **options: Any) -> None:
        processes.signal_when_parent_dies(signal.SIGKILL)
        monitored = options.get("no_graphics_monitor") and options["worker_id"] != 0
        self._launch = {
            "no_graphics": bool(options["no_graphics"] or monitored),
            "arguments": options.get("additional_args") or options.get("args") or [],
        }
        super().__init__(**options)

    def _get_communicator(self, worker_id: int, base_port: int, _timeout: int) -> LinkCommunicator:
        request = {"env": worker_id, "port": base_port + worker_id, **self._launch}
        start = self._start
        channel = Channel(wire.connect(start.supervisor), Path(start.link), request, self.requests)
        channel.while_waiting = self._heartbeats.beat
        before = start.earlier_players[worker_id]

        def seed_of(stock_seed: int, players_before: int) -> int:
            if self.players_so_far is not None:
                self.players_so_far[worker_id] = players_before
            return player_seed(self._job, worker_id, stock_seed, before + players_before)

        return LinkCommunicator(channel, seed_of, partial(self._pace.note_step, worker_id))
