"""Hands environments to the user's own trainer, and adds up what it does with them."""

from __future__ import annotations

import asyncio
import time
from typing import Any

from fleet.agent import wire
from fleet.agent.scores import Scores
from fleet.agent.supervisor.attempt import Shared
from fleet.agent.supervisor.slot import Slot
from fleet.agent.supervisor.wardens import tell

_SUMMARY_SECONDS = 0.5


class Claims:
    def __init__(self, run: Shared, slots: list[Slot], earlier: list[dict[str, Any]]) -> None:
        self._run = run
        self._slots = slots
        self._scores = Scores()
        self._steps: dict[str, int] = {it["name"]: it["step"] for it in earlier}
        self._has_changed = False
        self._due = 0.0

    def claim(self, peer: asyncio.StreamWriter) -> None:
        free = [slot for slot in self._slots if slot.worker is None]
        if not free:
            tell(peer, "none_free")
            return
        slot = min(free, key=lambda it: it.warden.peer is None and it.warden.ever_came)
        slot.worker = peer
        earlier = self._run.journal.players_so_far()[slot.env]
        tell(peer, "claimed", env=slot.env, earlier_players=earlier)

    def release(self, peer: asyncio.StreamWriter) -> None:
        for slot in (it for it in self._slots if it.worker is peer):
            slot.worker = slot.request = None

    def note(self, tally: wire.Message) -> None:
        self._has_changed = True
        for name, steps in tally["steps"].items():
            self._steps[name] = self._steps.get(name, 0) + steps
        for name, reward in tally["rewards"]:
            self._scores.note_reward(name, reward)

    def news(self, *, last: bool) -> dict[str, Any] | None:
        if not self._has_changed or (time.monotonic() < self._due and not last):
            return None
        self._has_changed, self._due = False, time.monotonic() + _SUMMARY_SECONDS
        steps = self._steps.items()
        return {"behaviors": [self._scores.describe(it, it, step, None) for it, step in steps]}
