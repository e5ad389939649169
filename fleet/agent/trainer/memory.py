"""What must outlive a player: its agents' last reports, and the settings that it was sent."""

from __future__ import annotations

import struct
import uuid
from typing import Any

from mlagents_envs.communicator_objects.unity_output_pb2 import UnityOutputProto

_ENGINE = uuid.UUID("e951342c-4f7e-11ea-b238-784f4387d1f7").bytes_le
_PARAMETERS = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400").bytes_le
_RECORD_HEAD = struct.Struct("<16si")


class Settings:
    """The latest side-channel record for each engine setting and environment parameter."""

    def __init__(self) -> None:
        self._records: dict[bytes, bytes] = {}

    def note(self, data: bytes) -> bytes:
        """Returns the records that are not settings."""
        others = []
        start = 0
        while start < len(data):
            channel, length = _RECORD_HEAD.unpack_from(data, start)
            body = start + _RECORD_HEAD.size
            record, payload = data[start : body + length], data[body : body + length]
            start = body + length
            if channel == _ENGINE:  # The payload starts with the setting's number.
                self._records[channel + payload[:4]] = record
            elif channel == _PARAMETERS:  # The payload starts with the parameter's name.
                self._records[channel + payload[: 4 + int.from_bytes(payload[:4], "little")]] = (
                    record
                )
            else:
                others.append(record)
        return b"".join(others)

    def replay(self) -> bytes:
        return b"".join(self._records.values())


class LiveAgents:
    """The last report of every agent that is mid-episode, whichever step it came in."""

    def __init__(self) -> None:
        self._reports: dict[tuple[str, int], Any] = {}

    def note(self, output: Any) -> None:
        for behavior, agents in output.rl_output.agentInfos.items():
            for agent in agents.value:
                if agent.done:
                    self._reports.pop((behavior, agent.id), None)
                else:
                    self._reports[behavior, agent.id] = agent

    def __bool__(self) -> bool:
        return bool(self._reports)

    def forget(self) -> None:
        self._reports.clear()

    def interrupt(self) -> Any:
        """A step that ends all of their episodes."""
        output = UnityOutputProto()
        for (behavior, _), last in self._reports.items():
            agent = output.rl_output.agentInfos[behavior].value.add()
            agent.CopyFrom(last)
            cut_short(agent)
        self.forget()
        return output


def cut_short(agent: Any) -> None:
    """Marks the agent's episode as interrupted, so that the trainer does not learn it as a loss."""
    agent.done = agent.max_step_reached = True
    agent.reward = 0
    if hasattr(agent, "group_reward"):
        agent.group_reward = 0
