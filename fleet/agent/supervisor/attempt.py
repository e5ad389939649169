"""One player process from start to exit, as the supervisor records it."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from fleet.agent import wire
from fleet.agent.job import Job
from fleet.agent.supervisor.evidence import Evidence
from fleet.agent.supervisor.journal import Failure, Journal
from fleet.agent.supervisor.store import Store


@dataclass
class Shared:
    """What the parts of the supervisor have in common."""

    job: Job
    journal: Journal
    store: Store
    failure: Failure | None = None
    stopping: bool = False
    any_player_ran: bool = False
    first_start: float | None = None

    def start_seconds_left(self) -> float:
        """Until a player has worked, all tries share one deadline."""
        if self.any_player_ran or self.first_start is None:
            return self.job.start_timeout
        return self.job.start_timeout - (time.monotonic() - self.first_start)


@dataclass
class Attempt:
    env: int
    number: int
    token: str
    evidence: Evidence
    began: float
    running_since: float | None = None
    # The first report of the player's loss. It is used if the warden is lost before the full one.
    loss: wire.Message = field(default_factory=dict)
    # The limit that its loss broke, if that ended the run.
    broken_limit: str | None = None
