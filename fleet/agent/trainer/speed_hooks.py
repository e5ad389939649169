"""The run-time changes to ML-Agents that save the trainer time, and change nothing it learns."""

from __future__ import annotations

import sys
from typing import Any

from mlagents.trainers.buffer import AgentBuffer
from mlagents.trainers.subprocess_env_manager import EnvironmentCommand, UnityEnvWorker


def install() -> None:
    _shuffle_once()
    _send_only_actions()
    _skip_compiler_import()


def _shuffle_once() -> None:
    """ML-Agents shuffles each field slowly. This shuffles the indexes once, in the same order."""
    shuffle = AgentBuffer.shuffle

    def quick_shuffle(buffer: Any, sequence_length: int, key_list: Any = None) -> None:
        keys = list(buffer.keys()) if key_list is None else key_list
        if not keys or not buffer.check_length(keys):
            shuffle(buffer, sequence_length, key_list)
            return
        values, first = [list(buffer[key]) for key in keys], buffer[keys[0]]
        first[:] = range(len(first))
        shuffle(buffer, sequence_length, keys[:1])
        order = list(first)
        for key, own in zip(keys, values):
            buffer[key][:] = [own[index] for index in order]

    AgentBuffer.shuffle = quick_shuffle


def _send_only_actions() -> None:
    """ML-Agents also pickles the network's other outputs for the worker, which never reads them."""
    send = UnityEnvWorker.send

    def slim_send(worker: Any, command: Any, payload: Any = None) -> None:
        if command == EnvironmentCommand.STEP:
            payload = {name: it._replace(outputs={}) for name, it in payload.items()}
        send(worker, command, payload)

    UnityEnvWorker.send = slim_send


def _skip_compiler_import() -> None:
    """Adam spends seconds importing torch's compiler, only to disable it."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.__version__.startswith("2.8."):
        return
    for name in ("add_param_group", "zero_grad", "state_dict", "load_state_dict"):
        setattr(torch.optim.Optimizer, name, getattr(torch.optim.Optimizer, name).__wrapped__)
    step = torch.optim.Adam.step.__wrapped__

    def plain_step(adam: Any, closure: Any = None) -> Any:
        with torch.set_grad_enabled(adam.defaults["differentiable"]):
            return step(adam, closure)

    torch.optim.Adam.step = plain_step
