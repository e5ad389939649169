"""Reads what the trainer sends on its side channels."""

from __future__ import annotations

import random
import struct
import uuid
from typing import Any, Callable

from mlagents_envs.side_channel import IncomingMessage

from .log import Log

_ENGINE = uuid.UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")
_PARAMETERS = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400")
# Stands for a game's own channel: it sends each message back.
_ECHO = uuid.UUID("f1ee7000-0000-4000-8000-00000000ec40")
_ENGINE_SETTINGS = [
    ("screen", "<ii"),
    ("quality level", "<i"),
    ("time scale", "<f"),
    ("target frame rate", "<i"),
    ("capture frame rate", "<i"),
]


class SideChannels:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._parameters: dict[str, Callable[[], float]] = {}
        self.replies = b""
        self.engine: dict[str, tuple[Any, ...]] = {}

    def parameter(self, name: str, default: float) -> float:
        return self._parameters[name]() if name in self._parameters else default

    def read(self, data: bytes) -> None:
        while data:
            channel, (length,) = uuid.UUID(bytes_le=data[:16]), struct.unpack_from("<i", data, 16)
            record, data = data[: 20 + length], data[20 + length :]
            payload = record[20:]
            if channel == _ECHO:
                self.replies += record
            elif channel == _ENGINE:
                name, layout = _ENGINE_SETTINGS[payload[0]]
                self.engine[name] = struct.unpack(layout, payload[4:])
                values = " x ".join(f"{value:g}" for value in self.engine[name])
                self._log(f"Engine setting {name} = {values}")
            elif channel == _PARAMETERS:
                message = IncomingMessage(payload)
                name = message.read_string()
                self._parameters[name] = _sampler(message)
                self._log(f"Environment parameter {name} = {self.parameter(name, 0):g}")


def _sampler(message: IncomingMessage) -> Callable[[], float]:
    if message.read_int32() == 0:
        constant = float(message.read_float32())
        return lambda: constant
    rng, kind = random.Random(message.read_int32()), message.read_int32()
    if kind == 1:
        mean, deviation = message.read_float32(), message.read_float32()
        return lambda: rng.gauss(mean, deviation)
    ends = message.read_float32_list() if kind == 2 else [message.read_float32() for _ in range(2)]
    ranges = list(zip(ends[::2], ends[1::2]))
    return lambda: rng.uniform(*rng.choice(ranges))
