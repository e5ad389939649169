"""Lever: estimates a trajectory's values with traced graphs of the critic."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import torch
from mlagents.trainers.optimizer.torch_optimizer import TorchOptimizer
from mlagents.trainers.poca.optimizer_torch import TorchPOCAOptimizer

from fleet.agent.trainer.speedups.account import Lever
from fleet.agent.trainer.speedups.forward_graph import ForwardGraph


def install(lever: Lever) -> None:
    _trace_within(TorchOptimizer, "get_trajectory_value_estimates", lever)
    _trace_within(TorchPOCAOptimizer, "get_trajectory_and_baseline_value_estimates", lever)


def _trace_within(kind: Any, name: str, lever: Lever) -> None:
    """An update calls the critic too, and must get the critic itself."""
    estimate = getattr(kind, name)

    def quick_estimate(optimizer: Any, *arguments: Any, **named: Any) -> Any:
        critic = optimizer.critic
        if "value_graphs" not in vars(optimizer):
            methods = [it for it in ("critic_pass", "baseline") if hasattr(critic, it)]
            optimizer.value_graphs = {it: _CriticPass(lever, critic, it) for it in methods}
        vars(critic).update(optimizer.value_graphs)
        try:
            return estimate(optimizer, *arguments, **named)
        finally:
            for method in optimizer.value_graphs:
                del vars(critic)[method]

    setattr(kind, name, quick_estimate)


class _CriticPass:
    """Takes the place of a critic's method, for one sequence of steps."""

    def __init__(self, lever: Lever, critic: Any, method: str) -> None:
        self._lever, self._critic, self._stock = lever, critic, getattr(critic, method)
        self._body = critic.network_body
        self._streams = list(critic.value_heads.stream_names)
        # By the arguments' layout, which under POCA tells the size of the group.
        self._graphs: dict[Hashable, ForwardGraph] = {}

    def __call__(self, *arguments: Any, sequence_length: int) -> Any:
        stock = partial(self._stock, *arguments, sequence_length=sequence_length)
        inputs: list[Any] = []
        layout = _flatten(arguments, inputs)
        if self._may_meet_a_larger_group(arguments):
            return stock()
        if layout not in self._graphs:
            forward = partial(self._forward, layout)
            self._graphs[layout] = ForwardGraph(self._lever, self._critic, forward)
        return self._graphs[layout].run(sequence_length, inputs, self._finish, stock)

    def _may_meet_a_larger_group(self, arguments: Any) -> bool:
        """POCA's critic keeps the size of the largest group so far, which a graph would not."""
        largest = self._body._parameters.get("_current_max_agents")
        if largest is None:
            return False
        is_baseline = isinstance(arguments[1], tuple)
        return bool(
            (1 + len(arguments[1][0]) if is_baseline else len(arguments[0])) > largest.item()
        )

    def _forward(self, layout: Any, *inputs: Any) -> tuple[Any, ...]:
        # The tracer follows a length that is read from a tensor, so the graph takes any.
        arguments, length = _rebuild(layout, iter(inputs)), inputs[0].shape[0]
        values, memories = self._stock(*arguments, sequence_length=length)
        return (*values.values(), *([] if memories is None else [memories]))

    def _finish(self, tensors: tuple[Any, ...]) -> Any:
        has_memories = len(tensors) > len(self._streams)
        return dict(zip(self._streams, tensors)), tensors[-1] if has_memories else None


def _flatten(value: Any, tensors: list[Any]) -> Any:
    """Adds the tensors of nested lists and tuples to `tensors`, and returns their layout."""
    if isinstance(value, torch.Tensor):
        tensors.append(value)
        return torch.Tensor
    return None if value is None else (type(value), *[_flatten(it, tensors) for it in value])


def _rebuild(layout: Any, tensors: Iterator[Any]) -> Any:
    if not isinstance(layout, tuple):
        return layout and next(tensors)
    kind, parts = layout[0], [_rebuild(it, tensors) for it in layout[1:]]
    return kind(*parts) if hasattr(kind, "_fields") else kind(parts)
