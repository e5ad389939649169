"""Speaks the ML-Agents protocol over a channel, and hides the loss of a player from the trainer.

A reset, a lesson change and closing all wait for every worker. So when the trainer wants this
worker back and its player is late or missing, it gets an empty step, and the real one later.
"""

from __future__ import annotations

import time
from typing import Any, Callable

from mlagents_envs.communicator_objects.command_pb2 import RESET
from mlagents_envs.communicator_objects.unity_input_pb2 import UnityInputProto
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_output_pb2 import UnityOutputProto
from mlagents_envs.exception import UnityCommunicatorStoppedException

from fleet.agent import wire
from fleet.agent.trainer.channel import Channel, GoWithout, PlayerLost, RunStopping
from fleet.agent.trainer.memory import LiveAgents, Settings, cut_short

_OK = 200
_START_UP_MESSAGES = 3
# How long one player may hold up the others.
_PATIENCE_SECONDS = 0.25


class LinkCommunicator:
    def __init__(
        self, channel: Channel, seed_of: Callable[[int, int], int], note_step: Callable[..., None]
    ) -> None:
        """`seed_of` takes the seed that mlagents-learn chose, and how many players came before."""
        self._channel = channel
        self._seed_of = seed_of
        self._note_step = note_step
        self._sent_at = self._cpu_used = 0.0
        self._stock_seed = self._players = 0
        self._greeting = UnityInputProto()
        self._settings = Settings()
        self._agents = LiveAgents()
        # Messages from the present player: its greeting, an empty one, then steps.
        self._heard = 0
        self._player_awaits_command = False
        # What the trainer asked for while no player could take it.
        self._unsent = b""
        self._reset_due = False
        # None until the first step, for which the trainer must wait.
        self._late_at: float | None = None
        self._stopping = False

    def initialize(self, inputs: Any, _poll: object = None) -> Any:
        self._greeting.CopyFrom(inputs)
        self._stock_seed = inputs.rl_initialization_input.seed
        self._ask_for_player()
        while True:
            try:
                greeting = self._receive(wanted_back=False)
                self._channel.share_greeting(greeting.SerializeToString())
                self._send(self._greeting)
                return greeting
            except PlayerLost:
                self._ask_for_player()
            except GoWithout as leave:
                self._late_at = 0.0
                return UnityOutputProto.FromString(leave.greeting)
            except RunStopping:
                self.close()
                raise UnityCommunicatorStoppedException("The run was stopped.") from None

    def exchange(self, inputs: Any, _poll: object = None) -> Any:
        is_reset = inputs.rl_input.command == RESET
        self._unsent += inputs.rl_input.side_channel
        if is_reset:
            self._agents.forget()
            self._reset_due = True
        while not self._stopping:
            try:
                if self._player_awaits_command:
                    self._send_command(inputs)
                return self._next_step(wanted_back=is_reset)
            except PlayerLost:
                self._ask_for_player()
                if self._agents:
                    return self._agents.interrupt()
            except GoWithout:
                self._late_at = 0.0
            except RunStopping:
                self.close()
        return UnityOutputProto()

    def close(self) -> None:
        self._stopping = True
        self._channel.close()

    def _next_step(self, *, wanted_back: bool) -> Any:
        """Takes a new player through its handshake on the way."""
        while True:
            output = self._receive(wanted_back=wanted_back)
            if output is None:
                return UnityOutputProto()
            if self._heard == 1:
                self._send(self._greeting)
            elif self._heard == 2:
                others = self._settings.note(self._unsent)
                self._unsent, self._reset_due = self._settings.replay() + others, True
                self._send_command(UnityInputProto())
            else:
                break
        if self._heard == _START_UP_MESSAGES and _has_pictures(output):
            self._channel.note_pictures()
        self._player_awaits_command, self._late_at = True, 0.0
        if self._reset_due:  # The trainer has left these episodes behind.
            for agents in output.rl_output.agentInfos.values():
                for agent in agents.value:
                    cut_short(agent)
        self._agents.note(output)
        return output

    def _send_command(self, inputs: Any) -> None:
        if self._reset_due:
            inputs = UnityInputProto()
            inputs.rl_input.command = RESET
        self._settings.note(self._unsent)
        inputs.rl_input.side_channel, self._unsent = self._unsent, b""
        self._player_awaits_command = self._reset_due = False
        if self._late_at is not None:
            self._late_at = time.monotonic() + _PATIENCE_SECONDS
        self._send(inputs)

    def _ask_for_player(self) -> None:
        greeting = self._greeting.rl_initialization_input
        greeting.seed = self._seed_of(self._stock_seed, self._players)
        self._players += 1
        self._heard, self._player_awaits_command = 0, False
        self._channel.ask_for_player(greeting.seed)

    def _send(self, inputs: Any) -> None:
        message = UnityMessageProto()
        message.header.status = _OK
        message.unity_input.CopyFrom(inputs)
        content, self._sent_at = message.SerializeToString(), time.monotonic()
        self._channel.send(content)

    def _receive(self, *, wanted_back: bool) -> Any:
        content = self._channel.receive(self._late_at, wanted_back=wanted_back)
        if content is None:
            return None
        played, cpu_per_step = wire.COST.unpack_from(content)
        cpu_before, self._cpu_used = self._cpu_used, time.process_time()
        if self._heard > _START_UP_MESSAGES:
            on_link = max(0.0, time.monotonic() - self._sent_at - played)
            self._note_step(played, cpu_per_step, on_link, self._cpu_used - cpu_before)
        message = UnityMessageProto.FromString(content[wire.COST.size :])
        if message.header.status != _OK:
            raise PlayerLost
        self._heard += 1
        return message.unity_output


def _has_pictures(output: Any) -> bool:
    agents = (agent for group in output.rl_output.agentInfos.values() for agent in group.value)
    return any(len(seen.shape) == 3 for agent in agents for seen in agent.observations)
