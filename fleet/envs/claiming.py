"""Takes one environment from the supervisor's pool."""

from __future__ import annotations

import socket
import time
from dataclasses import dataclass
from pathlib import Path

from fleet.agent import wire
from fleet.agent.job import Job, TrainerStart
from fleet.agent.trainer.channel import Channel, RunStopping

# A worker that is being replaced gives its environment back within this time.
_FREE_SECONDS = 10
_BASE_PORT = 5005


@dataclass(frozen=True)
class Claim:
    job: Job
    env: int
    earlier_players: int


class ClaimedChannel(Channel):
    def __init__(self, home: Path) -> None:
        job, start = Job.load(home / "inputs"), TrainerStart.load(home)
        supervisor = wire.connect(start.supervisor)
        try:
            self.claim = _claim(supervisor, job)
        except BaseException:
            supervisor.close()
            raise
        env, options = self.claim.env, job.player_options
        request = {
            "env": env,
            "port": options.get("base_port", _BASE_PORT) + env,
            "no_graphics": bool(options.get("no_graphics_monitor") and env),
            "arguments": options.get("env_args", []),
        }
        super().__init__(supervisor, Path(start.link), request, trainers_requests=-1)


def _claim(supervisor: socket.socket, job: Job) -> Claim:
    deadline = time.monotonic() + _FREE_SECONDS
    while time.monotonic() < deadline:
        supervisor.sendall(wire.encode("claim"))
        answer = wire.read_message(supervisor)
        if answer["kind"] == "claimed":
            return Claim(job, answer["env"], answer["earlier_players"])
        if answer["kind"] == "stop":
            raise RunStopping("The run was stopped.")
        time.sleep(0.2)
    raise RuntimeError(
        f"All {job.num_envs} of the run's environments are taken. Close one, or raise --num-envs."
    )
