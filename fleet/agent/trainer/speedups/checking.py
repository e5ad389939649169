"""Compares a recorded graph's work with that of ML-Agents' own code, bit for bit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from mlagents_envs.base_env import _ActionTupleBase


def keep_graphs_as_recorded() -> None:
    """Torch would otherwise fuse operations after a few runs, and that rounds differently."""
    torch._C._set_graph_executor_optimize(False)
    torch._C._jit_set_profiling_mode(False)
    torch._C._jit_set_profiling_executor(False)


class Differs(Exception):
    def __init__(self) -> None:
        super().__init__("its result differed from that of ML-Agents' own code")


class Weights:
    """The current parameters and buffers of some networks. ML-Agents replaces some as it trains."""

    def __init__(self, networks: Iterable[Any]) -> None:
        modules = {id(it): it for network in networks for it in network.modules()}.values()
        holders = [holder for it in modules for holder in (it._parameters, it._buffers)]
        self._places = [(it, name) for it in holders for name in it if it[name] is not None]

    def __call__(self) -> list[Any]:
        return [holder[name] for holder, name in self._places]


@contextmanager
def undone(tensors: Iterable[Any] = ()) -> Iterator[None]:
    """Afterwards these tensors, and torch's random numbers, are as they were."""
    random, saved = torch.get_rng_state(), [(it, it.detach().clone()) for it in tensors]
    try:
        yield
    finally:
        torch.set_rng_state(random)
        for tensor, value in saved:
            tensor.data.copy_(value)


def outcome(result: Any) -> Any:
    """The result and the state of torch's random numbers, as bytes that can be compared."""
    return _as_bytes([result, torch.get_rng_state()])


def _as_bytes(value: Any) -> Any:
    if isinstance(value, dict):
        return [(key, _as_bytes(inner)) for key, inner in value.items()]
    if isinstance(value, (list, tuple)):
        return [_as_bytes(inner) for inner in value]
    if isinstance(value, _ActionTupleBase):
        return _as_bytes([value.continuous, value.discrete])
    if value is None:
        return None
    array = np.asarray(value.detach() if isinstance(value, torch.Tensor) else value)
    return array.dtype, array.shape, array.tobytes()
