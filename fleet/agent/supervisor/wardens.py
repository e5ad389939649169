"""The supervisor's view of one warden."""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from fleet.agent import wire
from fleet.agent.supervisor.attempt import Attempt


def tell(peer: asyncio.StreamWriter | None, kind: str, payload: bytes = b"", **fields: Any) -> None:
    if peer is not None and not peer.is_closing():
        peer.write(wire.encode(kind, payload, **fields))


@dataclass(eq=False)
class Warden:
    number: int
    peer: asyncio.StreamWriter | None = None
    ever_came: bool = False
    heard: float = field(default_factory=time.monotonic)
    busy: bool = False
    # By token. An attempt stays here until all of its evidence has arrived.
    attempts: dict[str, Attempt] = field(default_factory=dict)

    @property
    def idle(self) -> bool:
        return self.peer is not None and not self.busy
