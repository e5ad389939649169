"""Runs a network's forward pass as a traced graph, once that has given what ML-Agents gives."""

from __future__ import annotations

import warnings
from typing import Any, Callable

import torch

from fleet.agent.trainer.speedups.account import Lever
from fleet.agent.trainer.speedups.checking import (
    Differs,
    Weights,
    keep_graphs_as_recorded,
    outcome,
    undone,
)


class ForwardGraph:
    """One graph serves every batch size. Each size is checked when it first comes."""

    def __init__(self, lever: Lever, network: Any, forward: Callable[..., Any]) -> None:
        """`forward` takes tensors, and gives a tuple of them."""
        keep_graphs_as_recorded()
        self._lever = lever
        self._weights = Weights([network])
        self._forward = forward
        self._graph: Any = None
        self._checked: set[int] = set()

    def run(
        self, size: int, inputs: list[Any], finish: Callable[[Any], Any], stock: Callable[[], Any]
    ) -> Any:
        """`finish` turns the graph's tensors into what `stock` returns."""
        if not self._lever.is_on:
            return stock()
        if size not in self._checked:
            return self._check(size, inputs, finish, stock)
        try:
            return finish(self._graph(*inputs, *self._weights()))
        except RuntimeError:  # Such as from weights that are NaN. Its own error says more.
            return stock()

    def _check(
        self, size: int, inputs: list[Any], finish: Callable[[Any], Any], stock: Callable[[], Any]
    ) -> Any:
        ours = None
        problem: Exception = Differs()
        try:
            if self._graph is None:
                self._graph = self._trace(inputs)
            with undone():
                ours = outcome(finish(self._graph(*inputs, *self._weights())))
        except Exception as error:
            problem = error
        result = stock()
        if outcome(result) == ours:
            self._checked.add(size)
            self._lever.confirm()
        else:
            self._lever.drop(problem)
        return result

    def _trace(self, inputs: list[Any]) -> Any:
        """The tracer knows the weights among its inputs when the network uses them."""
        with undone(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About what it takes as fixed, which is checked.
            return torch.jit.trace(
                lambda *given: self._forward(*given[: len(inputs)]),
                (*inputs, *self._weights()),
                check_trace=False,
            )
