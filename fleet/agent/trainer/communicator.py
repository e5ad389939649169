"""Speaks the ML-Agents protocol over a channel, and hides the loss of a player from the trainer."""

from __future__ import annotations

from typing import Any, Callable

from mlagents_envs.communicator_objects.command_pb2 import RESET
from mlagents_envs.communicator_objects.unity_input_pb2 import UnityInputProto
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_output_pb2 import UnityOutputProto
from mlagents_envs.exception import UnityCommunicatorStoppedException

from fleet.agent.trainer.channel import Channel, PlayerLost, RunStopping
from fleet.agent.trainer.memory import LiveAgents, Settings

_OK = 200
_IDLE_SECONDS = 0.01


class LinkCommunicator:
    def __init__(self, channel: Channel, seed_of: Callable[[int, int], int]) -> None:
        """`seed_of` takes the seed that mlagents-learn chose, and how many players came before."""
        self._channel = channel
        self._seed_of = seed_of
        self._stock_seed = self._players = 0
        self._greeting = UnityInputProto()
        self._settings = Settings()
        self._agents = LiveAgents()
        # Messages from the present player: its greeting, an empty one, then steps.
        self._heard = 0
        # Side-channel data that came while no player could take it.
        self._unsent = b""
        self._ever_stepped = False
        self._stopping = False

    def initialize(self, inputs: Any, _poll: object = None) -> Any:
        self._greeting.CopyFrom(inputs)
        self._stock_seed = inputs.rl_initialization_input.seed
        self._ask_for_player()
        while True:
            try:
                greeting = self._receive(None)
                self._send(self._greeting)
                return greeting
            except PlayerLost:
                self._ask_for_player()
            except RunStopping:
                self.close()
                raise UnityCommunicatorStoppedException("The run was stopped.") from None

    def exchange(self, inputs: Any, _poll: object = None) -> Any:
        """Blocks for a new player only before the first step: later, the trainer may be waiting."""
        while not self._stopping:
            try:
                output = self._step(inputs) if self._heard > 2 else self._start_up(inputs)
            except PlayerLost:
                self._ask_for_player()
                if self._ever_stepped:
                    return self._agents.interrupt()
            except RunStopping:
                self.close()
            else:
                self._agents.note(output)
                return output
        return UnityOutputProto()

    def close(self) -> None:
        self._stopping = True
        self._channel.close()

    def _step(self, inputs: Any) -> Any:
        order = inputs.rl_input
        if self._unsent:
            order.side_channel, self._unsent = self._unsent + order.side_channel, b""
        self._settings.note(order.side_channel)
        if order.command == RESET:
            self._agents.forget()
        self._send(inputs)
        return self._receive(None)

    def _start_up(self, inputs: Any) -> Any:
        """Takes a new player as far as it has come. Until its first step, the output is empty."""
        self._unsent += inputs.rl_input.side_channel
        inputs.rl_input.side_channel = b""
        while True:
            output = self._receive(_IDLE_SECONDS if self._ever_stepped else None)
            if output is None:
                return UnityOutputProto()
            if self._heard == 1:
                self._send(self._greeting)
            elif self._heard == 2:
                self._send(self._first_reset())
            else:
                self._ever_stepped = True
                return output

    def _first_reset(self) -> Any:
        reset = UnityInputProto()
        reset.rl_input.command = RESET
        others, self._unsent = self._settings.note(self._unsent), b""
        reset.rl_input.side_channel = self._settings.replay() + others
        return reset

    def _ask_for_player(self) -> None:
        greeting = self._greeting.rl_initialization_input
        greeting.seed = self._seed_of(self._stock_seed, self._players)
        self._players += 1
        self._heard = 0
        self._channel.ask_for_player(greeting.seed)

    def _send(self, inputs: Any) -> None:
        message = UnityMessageProto()
        message.header.status = _OK
        message.unity_input.CopyFrom(inputs)
        self._channel.send(message.SerializeToString())

    def _receive(self, seconds: float | None) -> Any:
        content = self._channel.receive(seconds)
        if content is None:
            return None
        message = UnityMessageProto.FromString(content)
        if message.header.status != _OK:
            raise PlayerLost
        self._heard += 1
        return message.unity_output
