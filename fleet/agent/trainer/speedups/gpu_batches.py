"""Lever: uploads an update's data to the GPU once, and reads the losses only when it is over."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from mlagents import torch_utils
from mlagents.trainers.poca.optimizer_torch import TorchPOCAOptimizer
from mlagents.trainers.ppo.optimizer_torch import TorchPPOOptimizer

from fleet.agent.trainer.speedups.patching import replaced
from fleet.agent.trainer.speedups.tensor_batches import accept_tensors

_item, _arange = torch.Tensor.item, torch.arange


def install() -> None:
    accept_tensors()
    for kind in (TorchPPOOptimizer, TorchPOCAOptimizer):
        _upload_in(kind)


def _upload_in(kind: Any) -> None:
    update = kind.update

    def quiet_update(optimizer: Any, batch: Any, sequences: int) -> Any:
        kept, policy = batch.source.of_this_update, optimizer.policy
        if "upload" not in kept:
            kept["upload"] = _Upload(policy.get_current_step())
        upload = kept["upload"]
        for state in optimizer.optimizer.state.values():
            # Adam reads each count back, and makes it on the default device: here, the GPU.
            state["step"] = state["step"].cpu()
        with ExitStack() as changes:
            changes.enter_context(replaced(policy, "get_current_step", lambda: upload.step))
            changes.enter_context(replaced(torch.Tensor, "item", _late_item))
            changes.enter_context(replaced(torch, "arange", _arange_for_permuting))
            return update(optimizer, _DeviceBatch(batch, upload), sequences)

    kind.update = quiet_update


class _Upload:
    def __init__(self, step: int) -> None:
        self.step = step
        self._fields: dict[Any, Any] = {}
        self._order: Any = None

    def take(self, batch: Any, key: Any) -> Any:
        """Pictures and mates' fields stay on the host, and go up with each minibatch."""
        source, device = batch.source, torch_utils.default_device()
        if key not in source or source.stacked(key) is None:
            return batch[key]
        if key not in self._fields:
            self._fields[key] = torch.from_numpy(source.stacked(key)).to(device)
        if source.order is not self._order:
            self._order, self._rows = source.order, torch.from_numpy(source.order).to(device)
        rows = self._rows[batch.start : batch.start + batch.num_experiences]
        return self._fields[key].index_select(0, rows)


class _DeviceBatch:
    def __init__(self, batch: Any, upload: _Upload) -> None:
        self._batch, self._upload = batch, upload
        self._taken: dict[Any, Any] = {}

    def __contains__(self, key: Any) -> bool:
        return key in self._batch

    def __getitem__(self, key: Any) -> Any:
        if key not in self._taken:
            self._taken[key] = self._upload.take(self._batch, key)
        return self._taken[key]


class _LateNumber:
    """A loss that stays on the device until the update's mean is taken."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor.detach()

    def __float__(self) -> float:
        return float(_item(self._tensor))

    def __array__(self, dtype: Any = None) -> Any:
        return np.array(float(self), dtype)


def _late_item(tensor: Any) -> Any:
    """Only the losses have gradients."""
    return _LateNumber(tensor) if tensor.requires_grad else _item(tensor)


def _arange_for_permuting(*arguments: Any, **named: Any) -> Any:
    """ML-Agents counts down in a tensor to reverse dimensions, and reads each number back."""
    counts_down = arguments[1:] == (-1, -1) and not named
    return range(*arguments) if counts_down else _arange(*arguments, **named)
