"""Lever: in a worker, reads the player's reports and writes its actions for all agents at once."""

from __future__ import annotations

from typing import Any

import numpy as np
from mlagents_envs import environment, rpc_utils
from mlagents_envs.base_env import DecisionSteps, TerminalSteps
from mlagents_envs.communicator_objects.command_pb2 import STEP
from mlagents_envs.communicator_objects.unity_input_pb2 import UnityInputProto

from fleet.agent.trainer.environment import LinkedEnvironment

_PICTURE_DIMENSIONS = 3
# Below this, no sum of a batch's values overflows.
_LARGEST_ORDINARY = 1e28


class _Unusual(Exception):
    """Left to ML-Agents' own code, which has the errors for it."""


def install() -> None:
    read = environment.steps_from_proto

    def quick_read(reports: Any, spec: Any) -> Any:
        try:
            return _read(reports, spec)
        except _Unusual:
            return read(reports, spec)

    environment.steps_from_proto = quick_read
    LinkedEnvironment._generate_step_input = _write_actions


def _read(reports: Any, spec: Any) -> tuple[Any, Any]:
    deciding: list[Any] = []
    ended: list[Any] = []
    for report in reports:
        (ended if report.done else deciding).append(report)
    decisions = DecisionSteps(action_mask=_masks(deciding, spec), **_shared(deciding, spec))
    interrupted = np.array([it.max_step_reached for it in ended], bool)
    return decisions, TerminalSteps(interrupted=interrupted, **_shared(ended, spec))


def _shared(reports: list[Any], spec: Any) -> dict[str, Any]:
    sensors = enumerate(spec.observation_specs)
    rewards = np.array([[it.reward for it in reports], [it.group_reward for it in reports]], "f")
    _check(rewards)
    return {
        "obs": [_observations(reports, index, sensor) for index, sensor in sensors],
        "reward": rewards[0],
        "group_reward": rewards[1],
        "agent_id": np.array([it.id for it in reports], np.int32),
        "group_id": [it.group_id for it in reports],
    }


def _observations(reports: list[Any], index: int, sensor: Any) -> Any:
    if not reports:
        return np.zeros((0, *sensor.shape), np.float32)
    if len(sensor.shape) == _PICTURE_DIMENSIONS:
        return rpc_utils._process_maybe_compressed_observation(index, sensor, reports)
    # A serialised list of floats is a tag, a length and their own bytes.
    packed = [it.observations[index].float_data.SerializeToString() for it in reports]
    first, size = packed[0], 4 * len(reports[0].observations[index].float_data.data)
    head = first[: len(first) - size]
    is_plain = size and head == b"\n" + _varint(size) and size == 4 * _product(sensor.shape)
    if not is_plain or any(len(it) != len(first) or not it.startswith(head) for it in packed):
        raise _Unusual
    values = np.frombuffer(bytearray().join([it[len(head) :] for it in packed]), np.float32)
    _check(values)
    return values.reshape(len(reports), *sensor.shape)


def _masks(reports: list[Any], spec: Any) -> list[Any] | None:
    branches = spec.action_spec.discrete_branches
    if not branches or not reports:
        return None
    total = sum(branches)
    blocked = np.zeros((len(reports), total), bool)
    for row, report in enumerate(reports):
        if len(report.action_mask) == total:
            blocked[row] = report.action_mask[:]
    ends = [sum(branches[: index + 1]) for index in range(len(branches))]
    return [blocked[:, end - size : end] for size, end in zip(branches, ends)]


def _check(values: Any) -> None:
    if values.size and not np.abs(values).max() < _LARGEST_ORDINARY:
        raise _Unusual


def _product(shape: tuple[int, ...]) -> int:
    return shape[0] * _product(shape[1:]) if shape else 1


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _write_actions(env: Any, actions: dict[str, Any]) -> Any:
    message = UnityInputProto()
    order = message.rl_input
    for behavior, action in actions.items():
        if len(env._env_state[behavior][0]):
            order.command, add = STEP, order.agent_actions[behavior].value.add
            for continuous, discrete in zip(action.continuous.tolist(), action.discrete.tolist()):
                add(
                    vector_actions_deprecated=continuous + discrete,
                    continuous_actions=continuous,
                    discrete_actions=discrete,
                )
    order.side_channel = bytes(env._side_channel_manager.generate_side_channel_messages())
    return message
