"""Lever: chooses actions with a traced graph of the policy's network."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from mlagents.trainers.policy.torch_policy import TorchPolicy
from mlagents_envs.base_env import ActionTuple

from fleet.agent.trainer.speedups.account import Lever
from fleet.agent.trainer.speedups.entities import entities
from fleet.agent.trainer.speedups.forward_graph import ForwardGraph

# ML-Agents sends the game continuous actions within so many standard deviations, scaled to 1.
_CLIP = 3


def install(lever: Lever) -> None:
    evaluate = TorchPolicy.evaluate

    def quick_evaluate(policy: Any, decisions: Any, agent_names: list[str]) -> Any:
        if "action_graph" not in vars(policy):
            policy.action_graph = _ActionGraph(lever, policy)
        stock = partial(evaluate, policy, decisions, agent_names)
        return policy.action_graph.evaluate(decisions, agent_names, stock)

    TorchPolicy.evaluate = quick_evaluate


class _ActionGraph:
    def __init__(self, lever: Lever, policy: Any) -> None:
        self._policy = policy
        self._sensors = len(policy.behavior_spec.observation_specs)
        self._is_discrete = policy.behavior_spec.action_spec.discrete_size > 0
        self._log_probs_tuple = entities("action_log_probs").LogProbsTuple
        self._names: list[str] = []
        self._graph = ForwardGraph(lever, policy.actor, self._forward)

    def evaluate(self, decisions: Any, agent_names: list[str], stock: Any) -> Any:
        inputs = [torch.from_numpy(sensor) for sensor in decisions.obs]
        if self._is_discrete:
            inputs.append(self._policy._extract_masks(decisions))
        if self._policy.use_recurrent:
            inputs.append(torch.from_numpy(self._policy.retrieve_memories(agent_names)[None]))
        with torch.no_grad():
            return self._graph.run(len(agent_names), inputs, self._finish, stock)

    def _forward(self, *inputs: Any) -> tuple[Any, ...]:
        actor, is_recurrent = self._policy.actor, self._policy.use_recurrent
        masks = inputs[self._sensors] if self._is_discrete else None
        encoding, memories = actor.network_body(
            list(inputs[: self._sensors]), memories=inputs[-1] if is_recurrent else None
        )
        action, log_probs, entropy = actor.action_model(encoding, masks)
        outputs = {"entropy": entropy}
        if action.continuous_tensor is not None:
            outputs["continuous"] = action.continuous_tensor
            outputs["continuous_log_probs"] = log_probs.continuous_tensor
            if actor.action_model.clip_action:
                outputs["clipped"] = action.continuous_tensor.clamp(-_CLIP, _CLIP) / _CLIP
        if self._is_discrete:
            outputs["discrete"] = torch.cat(action.discrete_list, dim=1).int()
            outputs["discrete_log_probs"] = log_probs.discrete_tensor
        if is_recurrent:
            outputs["memories"] = memories[0]
        self._names = list(outputs)
        return tuple(outputs.values())

    def _finish(self, tensors: tuple[Any, ...]) -> dict[str, Any]:
        found = {name: tensor.numpy() for name, tensor in zip(self._names, tensors)}.get
        outputs = {
            "env_action": ActionTuple(found("clipped", found("continuous")), found("discrete")),
            "log_probs": self._log_probs_tuple(
                found("continuous_log_probs"), found("discrete_log_probs")
            ),
            "entropy": found("entropy"),
            "action": ActionTuple(found("continuous"), found("discrete")),
        }
        if self._policy.use_recurrent:
            outputs["memory_out"] = found("memories")
        return outputs
