"""Lever: makes the messages between the trainer and its workers small, and quick to pack."""

from __future__ import annotations

import multiprocessing.queues
import pickle
import select
import time
from multiprocessing import get_context
from multiprocessing.reduction import ForkingPickler
from queue import Empty
from typing import Any

import numpy as np
from mlagents.trainers import subprocess_env_manager as manager
from mlagents.trainers.action_info import ActionInfo
from mlagents.trainers.subprocess_env_manager import EnvironmentCommand, UnityEnvWorker

# A worker's timers are only for timers.json, so they need not come with every step.
_TIMER_SECONDS = 0.5
_LARGEST_SMALL_ARRAY = 1 << 16


def install() -> None:
    _send_only_actions()
    _send_timers_seldom()
    ForkingPickler.register(np.ndarray, _pack_array)
    manager.Queue = _StepQueue


def _send_only_actions() -> None:
    send = UnityEnvWorker.send

    def slim_send(worker: Any, command: Any, payload: Any = None) -> None:
        if command == EnvironmentCommand.STEP:
            payload = {
                name: ActionInfo(None, it.env_action, {}, range(len(it.agent_ids)))
                for name, it in payload.items()
            }
        send(worker, command, payload)

    UnityEnvWorker.send = slim_send


def _send_timers_seldom() -> None:
    read, reset = manager.get_timer_root, manager.reset_timers
    due = 0.0

    def take_timers() -> Any:
        nonlocal due
        if time.monotonic() < due:
            return None
        due, timers = time.monotonic() + _TIMER_SECONDS, read()
        reset()
        return timers

    manager.get_timer_root, manager.reset_timers = take_timers, lambda: None


def _pack_array(array: Any) -> Any:
    """For a small array, numpy's own way takes longer to describe the type than to copy it."""
    if array.nbytes > _LARGEST_SMALL_ARRAY or array.dtype.kind not in "biuf":
        return array.__reduce__()
    return _unpack_array, (array.shape, array.dtype.char, array.tobytes())


def _unpack_array(shape: tuple[int, ...], kind: str, content: bytes) -> Any:
    return np.ndarray(shape, kind, bytearray(content))


class _StepQueue(multiprocessing.queues.Queue):  # type: ignore[type-arg]
    """Spares a worker its feeder thread where it can, and the trainer a selector for each look."""

    _reader: Any
    _writer: Any
    _wlock: Any
    _sem: Any

    def __init__(self) -> None:
        super().__init__(ctx=get_context())
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(self._reader, select.POLLIN)
        self._writable.register(self._writer, select.POLLOUT)
        self._is_small = True

    def put(self, response: Any, block: bool = True, timeout: float | None = None) -> None:
        if not (self._is_small and self._put_at_once(response)):
            super().put(response, block, timeout)

    def _put_at_once(self, response: Any) -> bool:
        """Never waits: the trainer may be waiting for this worker on its other pipe."""
        if response.cmd != EnvironmentCommand.STEP:
            return False
        content = ForkingPickler.dumps(response)
        # With its length in front, it must fit in the room that a writable pipe has for certain.
        self._is_small = len(content) + 4 <= select.PIPE_BUF
        if not (self._is_small and self._wlock.acquire(False)):
            return False
        try:
            if not self._writable.poll(0):
                return False
            self._sem.acquire()
            self._writer.send_bytes(content)
            return True
        finally:
            self._wlock.release()

    def get_nowait(self) -> Any:
        """Only the trainer's main thread reads, so it takes no lock."""
        if not self._readable.poll(0):
            raise Empty
        content = self._reader.recv_bytes()
        self._sem.release()
        return pickle.loads(content)
