"""Lever: Adam spends seconds importing torch's compiler, only to disable it. This skips that."""

from __future__ import annotations

from typing import Any

import torch


def install() -> None:
    for name in ("add_param_group", "zero_grad", "state_dict", "load_state_dict"):
        setattr(torch.optim.Optimizer, name, getattr(torch.optim.Optimizer, name).__wrapped__)
    step = torch.optim.Adam.step.__wrapped__

    def plain_step(adam: Any, closure: Any = None) -> Any:
        with torch.set_grad_enabled(adam.defaults["differentiable"]):
            return step(adam, closure)

    torch.optim.Adam.step = plain_step
