"""Reaches the pool from another of Ray's nodes, through an actor beside the supervisor.

So the link needs no port or key of its own. The actor dies with its owner, which frees the player.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from fleet.agent.trainer.channel import GoWithout, PlayerLost, RunStopping
from fleet.envs.claiming import Claim, ClaimedChannel

_CLOSE_SECONDS = 5


class Relay:
    def __init__(self, home: str) -> None:
        self._channel = ClaimedChannel(Path(home))

    def claim(self) -> Claim:
        return self._channel.claim

    def call(self, calls: list[tuple[str, Any, Any]]) -> Any:
        """Makes the calls and returns the last result. Errors are returned, as Ray wraps them."""
        try:
            return [getattr(self._channel, name)(*given, **named) for name, given, named in calls][
                -1
            ]
        except (GoWithout, PlayerLost, RunStopping) as outcome:
            return outcome


class RelayedChannel:
    """Batches calls that need no answer with the next that does: one round trip per step."""

    def __init__(self, home: str, node: str) -> None:
        there = NodeAffinitySchedulingStrategy(node, soft=False)
        self._relay: Any = (
            ray.remote(Relay).options(num_cpus=0, scheduling_strategy=there).remote(home)
        )
        self._waiting: list[tuple[str, Any, Any]] = []
        self.claim: Claim = ray.get(self._relay.claim.remote())

    def __getattr__(self, name: str) -> Any:
        if name not in ("ask_for_player", "note_pictures", "note_tally", "send", "share_greeting"):
            raise AttributeError(name)
        return lambda *given: self._waiting.append((name, given, {}))

    def receive(self, *given: Any, **named: Any) -> Any:
        outcome = self._call("receive", given, named, None)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        if self._relay is not None and ray.is_initialized():
            with suppress(ray.exceptions.RayError):
                self._call("close", (), {}, _CLOSE_SECONDS)
        self._relay = None

    def _call(self, name: str, given: Any, named: Any, seconds: float | None) -> Any:
        calls, self._waiting = [*self._waiting, (name, given, named)], []
        return ray.get(self._relay.call.remote(calls), timeout=seconds)
