"""Lever: replays a recording of the optimiser's own update, instead of running it in Python."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import Any, Callable

from mlagents.trainers.poca.optimizer_torch import TorchPOCAOptimizer
from mlagents.trainers.ppo.optimizer_torch import TorchPPOOptimizer
from mlagents.trainers.sac.optimizer_torch import TorchSACOptimizer

from fleet.agent.trainer.speedups.account import Lever
from fleet.agent.trainer.speedups.checking import Differs, keep_graphs_as_recorded, outcome, undone
from fleet.agent.trainer.speedups.recorded_update import Learner, RecordedUpdate
from fleet.agent.trainer.speedups.tensor_batches import accept_tensors

# Under POCA, each size of the largest group in a minibatch needs a recording of its own.
_MOST_RECORDINGS = 16


def install(lever: Lever) -> None:
    accept_tensors()
    keep_graphs_as_recorded()
    for kind in (TorchPPOOptimizer, TorchSACOptimizer, TorchPOCAOptimizer):
        _replay_in(kind, lever)


def _replay_in(kind: Any, lever: Lever) -> None:
    update = kind.update

    def quick_update(optimizer: Any, batch: Any, sequences: int) -> Any:
        if not lever.is_on:
            return update(optimizer, batch, sequences)
        if "update_graph" not in vars(optimizer):
            stock = partial(update, optimizer, num_sequences=sequences)
            optimizer.update_graph = _UpdateGraph(lever, Learner(optimizer), stock)
        return optimizer.update_graph.update(batch)

    kind.update = quick_update


class _UpdateGraph:
    """Records on the first minibatch of a shape, checks on the second, and replays from then on."""

    def __init__(self, lever: Lever, learner: Learner, stock: Callable[[Any], Any]) -> None:
        self._lever, self._learner, self._stock = lever, learner, stock
        self._recordings: dict[Hashable, RecordedUpdate] = {}
        self._checked: set[Hashable] = set()
        # Any will do for reading a minibatch, since all read the same fields.
        self._reader: RecordedUpdate | None = None

    def update(self, batch: Any) -> Any:
        data = self._reader.tensors_of(batch) if self._reader else []
        shape = _shape(data)
        if shape in self._checked:
            return self._recordings[shape].replay(data) or self._stock(batch)
        if shape in self._recordings:
            return self._check(batch, data)
        statistics = self._stock(batch)
        if len(self._recordings) < _MOST_RECORDINGS:
            self._record(batch)
        return statistics

    def _record(self, batch: Any) -> None:
        try:
            self._reader = RecordedUpdate(self._learner, self._stock, batch)
        except Exception as error:
            self._lever.drop(error)
        else:
            self._recordings[_shape(self._reader.tensors_of(batch))] = self._reader

    def _check(self, batch: Any, data: list[Any]) -> Any:
        state, shape = self._learner.state, _shape(data)
        try:
            with undone(state()):
                replayed = self._recordings[shape].replay(data)
                ours = outcome([replayed, state()])
        except Exception as error:
            self._lever.drop(error)
            return self._stock(batch)
        statistics = self._stock(batch)
        if outcome([statistics, state()]) == ours:
            self._checked.add(shape)
            self._lever.confirm()
        elif replayed is not None:
            self._lever.drop(Differs())
        return statistics


def _shape(data: list[Any]) -> Hashable:
    return tuple([(tensor.shape, tensor.dtype) for tensor in data])
