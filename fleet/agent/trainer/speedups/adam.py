"""Takes a step of a torch Adam with a few calls for all parameters, not several for each.

Each parameter goes through the same kernels as in torch's own loop, so the result is the same.
"""

from __future__ import annotations

from typing import Any

import torch


class AdamStep:
    def __init__(self, optimizer: Any, parameters: list[Any]) -> None:
        """`parameters` are those that get gradients. Adam must have stepped them before."""
        (self._settings,) = optimizer.param_groups
        self._parameters = parameters
        states = [optimizer.state[it] for it in parameters]
        self._counts, self._means, self._squares = (
            [state[name] for state in states] for name in ("step", "exp_avg", "exp_avg_sq")
        )
        self._ones = [torch.ones_like(count) for count in self._counts]

    def __call__(self, gradients: list[Any], rate: float) -> None:
        """Must be called with autograd off."""
        settings, means, squares = self._settings, self._means, self._squares
        settings["lr"], (mean_decay, square_decay) = rate, settings["betas"]
        torch._foreach_add_(self._counts, self._ones)
        count = self._counts[0].item()
        torch._foreach_lerp_(means, gradients, 1 - mean_decay)
        torch._foreach_mul_(squares, square_decay)
        torch._foreach_addcmul_(squares, gradients, gradients, 1 - square_decay)
        spreads = torch._foreach_sqrt(squares)
        torch._foreach_div_(spreads, (1 - square_decay**count) ** 0.5)
        torch._foreach_add_(spreads, settings["eps"])
        torch._foreach_addcdiv_(self._parameters, means, spreads, -rate / (1 - mean_decay**count))
