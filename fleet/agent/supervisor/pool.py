"""Accepts the connections of wardens and of the trainer's workers, and watches over them."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from typing import Any

from fleet.agent import wire
from fleet.agent.supervisor.journal import Failure
from fleet.agent.supervisor.slot import Shared, Slot, tell

_LEAVING_SECONDS = 60
# A warden that returns this soon can tell why its last attempt ended.
_RETURN_SECONDS = 5


class Pool:
    def __init__(self, run: Shared) -> None:
        self._run = run
        self.slots = [Slot(env, run) for env in range(run.job.num_envs)]
        self.training: dict[str, Any] = {}
        self._last_arrival = self._last_company = time.monotonic()
        self._over = False

    async def serve_warden(self, reader: asyncio.StreamReader, peer: asyncio.StreamWriter) -> None:
        try:
            hello = await asyncio.wait_for(wire.next_message(reader), wire.LEASE_SECONDS)
            slot = next((slot for slot in self.slots if slot.env == hello.get("env")), None)
            if slot is not None and slot.warden is None:
                slot.end_orphaned_attempt(out_of_memory=hello.get("after_out_of_memory") is True)
                await self._keep_warden(slot, reader, peer)
        except (ConnectionError, asyncio.TimeoutError):
            pass
        finally:
            peer.close()

    async def _keep_warden(
        self, slot: Slot, reader: asyncio.StreamReader, peer: asyncio.StreamWriter
    ) -> None:
        slot.warden, slot.ever_had_warden = peer, True
        slot.heard = self._last_arrival = time.monotonic()
        if self._over:
            tell(peer, "finish")
        try:
            slot.assign()
            while True:
                slot.hear(await wire.next_message(reader))
        finally:
            slot.lose_warden()
            if not self._over:
                self._run.journal.event("warden_lost", slot.env)

    async def serve_trainer(self, reader: asyncio.StreamReader, peer: asyncio.StreamWriter) -> None:
        """For the trainer's main process, which reports progress, and for each of its workers."""
        if self._run.stopping:
            tell(peer, "stop")
        with suppress(ConnectionError):
            while True:
                message = await wire.next_message(reader)
                if message["kind"] == "progress":
                    self.training = message["training"]
                elif message["kind"] == "request":
                    slot = self.slots[message["env"]]
                    slot.worker = peer
                    if self._run.stopping:
                        tell(peer, "stop")
                    slot.want_player(message)
        peer.close()

    def tick(self) -> None:
        time_now = time.monotonic()
        for slot in self.slots:
            if slot.warden is not None:
                self._last_company = time_now
                if time_now - slot.heard > wire.LEASE_SECONDS:
                    slot.warden.transport.abort()
            elif time_now - slot.heard > _RETURN_SECONDS:
                slot.end_orphaned_attempt()
            slot.assign()
        if not self._run.failure and not self._run.stopping:
            self._run.failure = self._absence(time_now)

    def _absence(self, time_now: float) -> Failure | None:
        fix = (
            "Look for what removed or stopped them, such as a low --env-memory. "
            "Then continue with --resume."
        )
        # The trainer takes no step until every environment has answered once.
        absent = [slot.env for slot in self.slots if slot.warden is None and not slot.ever_ran]
        patience = max(self._run.job.start_timeout, wire.LEASE_SECONDS)
        if absent and time_now - self._last_arrival > patience:
            return Failure(f"The wardens of these environments did not come: {absent}.", fix)
        if not absent and time_now - self._last_company > wire.LEASE_SECONDS:
            return Failure("Every environment has lost its warden.", fix)
        return None

    def forgive_silence(self) -> None:
        """After this process was itself held up, as by a pause or a laptop's sleep."""
        self._last_arrival = self._last_company = time.monotonic()
        for slot in self.slots:
            slot.heard = time.monotonic()

    def stop_workers(self) -> None:
        for slot in self.slots:
            tell(slot.worker, "stop")

    async def finish(self) -> None:
        """Sends the wardens away, once each has handed in its evidence."""
        self._over = True
        for slot in self.slots:
            tell(slot.warden, "finish")
        deadline = time.monotonic() + _LEAVING_SECONDS
        while any(slot.warden for slot in self.slots) and time.monotonic() < deadline:
            self.tick()
            await asyncio.sleep(0.02)
        for slot in self.slots:
            slot.end_orphaned_attempt()
