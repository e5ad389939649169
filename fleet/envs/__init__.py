"""A run's environments, for the trainer that `fleet run` starts. See docs/own-trainer.md."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from fleet.agent.job import TRAINER_VARIABLE, Job, TrainerStart

if TYPE_CHECKING:
    from fleet.envs.pooled import PooledEnvironment

__all__ = ["connect", "count", "note_checkpoint", "resuming"]


def count() -> int:
    """How many environments the run has."""
    return Job.load(home() / "inputs").num_envs


def connect(
    side_channels: Sequence[Any] = (), on_new_player: Callable[[], None] | None = None
) -> PooledEnvironment:
    """Takes a free environment, as an `mlagents_envs` `BaseEnv`. Closing it gives it back."""
    from fleet.envs.claiming import ClaimedChannel
    from fleet.envs.pooled import PooledEnvironment

    return PooledEnvironment(ClaimedChannel(home()), side_channels, on_new_player)


def resuming() -> bool:
    """Whether to go on from the last checkpoint: after --resume, or after the trainer was lost."""
    return Job.load(home() / "inputs").resume or TrainerStart.load(home()).again


def note_checkpoint(step: int) -> None:
    """Says that the trainer has saved. --trainer-restarts counts from here."""
    from fleet.agent import wire

    with wire.connect(TrainerStart.load(home()).supervisor) as supervisor:
        facts = {"steps": {"trainer": int(step)}}
        supervisor.sendall(wire.encode("event", name="checkpoint_saved", facts=facts))


def home() -> Path:
    if not os.environ.get(TRAINER_VARIABLE):
        raise RuntimeError(
            "There is no run to take environments from. Start this program as "
            "`fleet run --env BUILD -- python train.py`."
        )
    return Path(os.environ[TRAINER_VARIABLE])
