"""Shows a minibatch to an optimiser as tensors, and notes which of its fields that reads."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Callable, Dict, Optional, Tuple

import numpy as np
import torch

from fleet.agent.trainer.speedups.entities import entities

# A field's key. For a field of the agent's mates, also the options with which it is padded.
Read = Tuple[Any, Optional[Dict[str, Any]]]


def accept_tensors() -> None:
    """ML-Agents would take a tensor through numpy, and so through the CPU."""
    tools = entities("utils").ModelUtils
    convert = tools.list_to_tensor

    def as_tensor(values: Any, dtype: Any = torch.float32) -> Any:
        return values.to(dtype) if isinstance(values, torch.Tensor) else convert(values, dtype)

    tools.list_to_tensor = staticmethod(as_tensor)


class TensorBatch:
    def __init__(self, batch: Any, as_tensor: Callable[[Any], Any]) -> None:
        self.reads: list[Read] = []
        self._batch, self._as_tensor = batch, as_tensor
        self._tensors: dict[Any, Any] = {}

    def __contains__(self, key: Any) -> bool:
        return key in self._batch

    def __getitem__(self, key: Any) -> Any:
        field = self._batch[key]
        if not len(field):
            return field
        if not isinstance(field, np.ndarray):
            return SimpleNamespace(padded_to_batch=lambda **padding: self._read(key, padding))
        if key not in self._tensors:
            (self._tensors[key],) = self._read(key, None)
        return self._tensors[key]

    def _read(self, key: Any, padding: dict[str, Any] | None) -> list[Any]:
        self.reads.append((key, padding))
        return [self._as_tensor(array) for array in _arrays(self._batch, key, padding)]


def tensors_of(batch: Any, reads: list[Read]) -> list[Any]:
    return [torch.from_numpy(array) for read in reads for array in _arrays(batch, *read)]


def _arrays(batch: Any, key: Any, padding: dict[str, Any] | None) -> list[Any]:
    return [batch[key]] if padding is None else list(batch[key].padded_to_batch(**padding))
