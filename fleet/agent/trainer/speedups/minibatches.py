"""Lever: shuffles row numbers, not data, and gathers only the fields that a loss reads."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import numpy as np
from mlagents.trainers.buffer import AgentBuffer, AgentBufferField, BufferKey
from mlagents.trainers.buffer import ObservationKeyPrefix as Prefix
from mlagents.trainers.sac.trainer import SACTrainer
from mlagents.trainers.trainer.rl_trainer import RLTrainer

# An entry of these is a list, with an item for each of the agent's mates.
_OF_MATES = {
    BufferKey.GROUP_DONES,
    BufferKey.GROUPMATE_REWARDS,
    BufferKey.GROUP_CONTINUOUS_ACTION,
    BufferKey.GROUP_DISCRETE_ACTION,
    BufferKey.GROUP_NEXT_CONT_ACTION,
    BufferKey.GROUP_NEXT_DISC_ACTION,
    Prefix.GROUP_OBSERVATION,
    Prefix.NEXT_GROUP_OBSERVATION,
}
_PICTURE_DIMENSIONS = 3


def install(beat: Callable[[], None]) -> None:
    """`beat` tells the supervisor that a long update advances."""
    create = RLTrainer.__init__

    def create_with_buffer(trainer: Any, *arguments: Any, **named: Any) -> None:
        create(trainer, *arguments, **named)
        kind = ReplayBuffer if isinstance(trainer, SACTrainer) else UpdateBuffer
        trainer.update_buffer = kind(beat)

    RLTrainer.__init__ = create_with_buffer


class Column(np.ndarray):  # type: ignore[misc]
    """A minibatch's field, already stacked."""

    def to_ndarray(self) -> Any:
        return np.asarray(self)


class LazyBuffer(AgentBuffer):  # type: ignore[misc]
    """Makes a field when it is first read. One that it does not offer starts empty."""

    def __init__(self) -> None:
        self._fields: dict[Any, Any] = {}

    def offers(self, key: Any) -> bool:
        raise NotImplementedError

    def make(self, key: Any) -> Any:
        raise NotImplementedError

    def __getitem__(self, key: Any) -> Any:
        field = self._fields.get(key)
        if field is None:
            field = self._fields[key] = self.make(key)
        return field

    def __contains__(self, key: Any) -> bool:
        return key in self._fields or self.offers(key)


class Minibatch(LazyBuffer):
    def __init__(self, source: UpdateBuffer | ReplayBuffer, rows: Any, start: int = 0) -> None:
        """`start` is where these rows begin in the source's order, if it has one."""
        super().__init__()
        self.source, self.rows, self.start = source, rows, start

    @property
    def num_experiences(self) -> int:
        return len(self.rows)

    def offers(self, key: Any) -> bool:
        return key in self.source

    def make(self, key: Any) -> Any:
        return self.source.take(key, self.rows) if key in self.source else AgentBufferField()


class UpdateBuffer(LazyBuffer):
    """PPO's and POCA's. It keeps whole trajectories, and joins a field when an update reads it."""

    def __init__(self, beat: Callable[[], None]) -> None:
        super().__init__()
        self._beat = beat
        self.reset_agent()

    def reset_agent(self) -> None:
        self._fields = {}
        self._trajectories: list[Any] = []
        self._stacked: dict[Any, Any] = {}
        self._size = 0
        self.order: Any = None
        # For other levers to keep things in.
        self.of_this_update: dict[str, Any] = {}

    @property
    def num_experiences(self) -> int:
        return self._size

    def add(self, trajectory: Any, sequence_length: int) -> None:
        self._trajectories.append(trajectory)
        self._sequence_length = sequence_length
        self._size += trajectory.num_experiences + -trajectory.num_experiences % sequence_length

    def offers(self, key: Any) -> bool:
        return bool(self._trajectories) and key in self._trajectories[0]

    def make(self, key: Any) -> Any:
        joined, length = AgentBufferField(), self._sequence_length
        for trajectory in self._trajectories:
            field = trajectory[key]
            is_whole = len(field) % length == 0
            joined.extend(field if is_whole else field.get_batch(training_length=length))
        return joined

    def shuffle(self, sequence_length: int) -> None:
        """As in ML-Agents, each shuffle starts from the order that the last one left."""
        order = np.arange(self._size) if self.order is None else self.order
        sequences = order.reshape(-1, sequence_length)
        self.order = sequences[np.random.permutation(len(sequences))].ravel()

    def make_mini_batch(self, start: int, end: int) -> Minibatch:
        self._beat()
        return Minibatch(self, self.order[start:end], start)

    def stacked(self, key: Any) -> Any:
        """The field as one array. None if it is ragged, or pictures, too large to keep twice."""
        if key not in self._stacked:
            fits = not _is_ragged(key) and np.ndim(self[key][0]) < _PICTURE_DIMENSIONS
            self._stacked[key] = np.array(self[key]).view(Column) if fits else None
        return self._stacked[key]

    def take(self, key: Any, rows: Any) -> Any:
        stacked = self.stacked(key)
        return _gathered(self[key], key, rows) if stacked is None else stacked.take(rows, axis=0)


class ReplayBuffer(AgentBuffer):  # type: ignore[misc]
    """SAC's. It is stored as ML-Agents stores it, so the saved file is the same."""

    def __init__(self, beat: Callable[[], None]) -> None:
        super().__init__()
        self._beat = beat

    def sample_mini_batch(self, batch_size: int, sequence_length: int = 1) -> Minibatch:
        self._beat()
        sequences = self.num_experiences // sequence_length
        drawn = np.random.randint(sequences, size=batch_size // sequence_length)
        rows = drawn[:, None] * sequence_length + np.arange(sequence_length)
        return Minibatch(self, rows.ravel())

    def take(self, key: Any, rows: Any) -> Any:
        return _gathered(self[key], key, rows) if self[key] else AgentBufferField()


def _is_ragged(key: Any) -> bool:
    return (key[0] if isinstance(key, tuple) else key) in _OF_MATES


def _gathered(field: Any, key: Any, rows: Any) -> Any:
    entries = list(map(partial(list.__getitem__, field), rows.tolist()))
    return AgentBufferField(entries) if _is_ragged(key) else np.array(entries).view(Column)
