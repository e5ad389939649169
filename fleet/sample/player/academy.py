"""The player's side of the ML-Agents protocol."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import Any, Callable

from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto

from .camera import Camera
from .scene import Agent, Report
from .sensors import Sensors

_OK = 200
# Under --masks, an agent may not tilt its platform further than this.
_STEEP = 0.2
# Under --hybrid, the share of a full push that a branch adds.
_NUDGE = 0.25


class Academy:
    def __init__(
        self,
        exchange: Callable[[bytes], bytes],
        build: dict[str, str],
        options: argparse.Namespace,
        camera: Camera | None,
    ) -> None:
        self._exchange = exchange
        self._build = build
        self._branches = [3, 3] if options.discrete or options.hybrid else []
        self._continuous = 0 if options.discrete else 2 + options.more_actions
        self._has_masks = options.masks
        self._sensors = Sensors(options, build["image_layout"], camera)
        # From API 1.3.0, actions are described and sent in new fields.
        self._hybrid = build["communicator_api"] >= "1.3.0"
        self._deciding: dict[str, list[Agent]] = {}

    def greet(self) -> int:
        """Returns the seed."""
        message = UnityMessageProto()
        greeting = message.unity_output.rl_initialization_output
        greeting.name = "AcademySingleton"
        greeting.package_version = self._build["unity_package"]
        greeting.communication_version = self._build["communicator_api"]
        for capability in greeting.capabilities.DESCRIPTOR.fields:
            supported = self._hybrid or capability.name == "baseRLCapabilities"
            setattr(greeting.capabilities, capability.name, supported)
        return int(self._call(message).rl_initialization_input.seed)

    def first_order(self) -> Any:
        return self._call(UnityMessageProto()).rl_input

    def report(self, reports: Iterable[Report], replies: bytes) -> Any:
        """Sends one step, hands out the actions that come back, and returns the whole order."""
        message = UnityMessageProto()
        output = message.unity_output
        output.rl_output.side_channel = replies
        for behavior, agents in self._deciding.items():
            output.rl_output.agentInfos.get_or_create(behavior)
            agents.clear()
        for report in reports:
            behavior = report.agent.behavior
            if behavior not in self._deciding:
                self._deciding[behavior] = []
                self._describe(output.rl_initialization_output.brain_parameters.add(), behavior)
            self._fill(output.rl_output.agentInfos[behavior].value.add(), report)
            if not report.done:
                self._deciding[behavior].append(report.agent)
        order = self._call(message).rl_input
        for behavior, actions in order.agent_actions.items():
            if len(actions.value) != len(self._deciding[behavior]):
                raise RuntimeError(f"The actions for {behavior} do not match its agents")
            for agent, action in zip(self._deciding[behavior], actions.value):
                agent.push = self._push(action)
        return order

    def _call(self, message: Any) -> Any:
        message.header.status = _OK
        answer = UnityMessageProto.FromString(self._exchange(message.SerializeToString()))
        if answer.header.status != _OK:
            raise ConnectionError("the trainer closed the connection")
        return answer.unity_input

    def _describe(self, brain: Any, behavior: str) -> None:
        brain.brain_name, brain.is_training = behavior, True
        sizes = [self._continuous] if self._continuous else self._branches
        getattr(brain, _legacy(brain, "vector_action_size")).extend(sizes)
        setattr(brain, _legacy(brain, "vector_action_space_type"), 1 if self._continuous else 0)
        if self._hybrid and hasattr(brain, "action_spec"):
            brain.action_spec.num_continuous_actions = self._continuous
            brain.action_spec.num_discrete_actions = len(self._branches)
            brain.action_spec.discrete_branch_sizes.extend(self._branches)

    def _fill(self, info: Any, report: Report) -> None:
        info.id, info.reward = report.agent.id, report.reward
        info.done, info.max_step_reached = report.done, report.timed_out
        if report.agent.group and hasattr(info, "group_id"):
            info.group_id, info.group_reward = report.agent.group, report.reward
        self._sensors.observe(report.agent.platform, info.observations)
        if self._has_masks:
            for tilt in report.agent.platform.tilt:
                info.action_mask.extend([tilt < -_STEEP, False, tilt > _STEEP])

    def _push(self, action: Any) -> list[float]:
        def values(field: str) -> list[float]:
            field = field if self._hybrid else _legacy(action, "vector_actions")
            # Like a real new player under an old trainer, it finds no actions and uses zeros.
            return list(getattr(action, field, [])) or [0, 0]

        if not self._branches:
            return values("continuous_actions")
        steps = [value - 1.0 for value in values("discrete_actions")]
        if not self._continuous:
            return steps
        return [push + _NUDGE * step for push, step in zip(values("continuous_actions"), steps)]


def _legacy(message: Any, field: str) -> str:
    return field if hasattr(message, field) else f"{field}_deprecated"
