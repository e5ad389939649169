"""Lever: notes each agent's step as a row of its batch, instead of unpacking it into objects."""

from __future__ import annotations

from typing import Any

import numpy as np
from mlagents.trainers import trainer_controller
from mlagents.trainers.agent_processor import AgentManager
from mlagents.trainers.behavior_id_utils import get_global_agent_id
from mlagents.trainers.stats import StatsReporter, StatsWriter

from fleet.agent.trainer.speedups.trajectories import Step, Trajectory


def install() -> None:
    trainer_controller.AgentManager = Recorder


class _Agent:
    __slots__ = ("decisions", "earlier_outputs", "length", "name", "outputs", "row", "steps")

    def __init__(self, name: str) -> None:
        self.name = name
        # The batch in which it last asked for a decision, and its row there.
        self.decisions: Any = None
        self.row = 0
        # The policy's answer to that batch, and to the one before.
        self.outputs: Any = None
        self.earlier_outputs: Any = None
        # Since its last trajectory. None until it has taken a step.
        self.steps: list[Step] | None = None
        self.length = 0


class Recorder(AgentManager):  # type: ignore[misc]
    """Gives the same trajectories and statistics as its parent, in the same order."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        # By environment and id. Under its parent's name, by which the live agents are counted.
        self._last_step_result: dict[tuple[int, int], _Agent] = {}
        # Each member's latest step, by environment and group.
        self._groups: dict[tuple[int, int], dict[int, Step]] = {}
        self._no_memory = np.zeros(self.policy.m_size, np.float32)
        self._is_each_stat_watched = any(
            type(writer).on_add_stat is not StatsWriter.on_add_stat
            for writer in StatsReporter.writers
        )

    def add_experiences(self, decisions: Any, endings: Any, env: int, previous: Any) -> None:
        agents, outputs = self._last_step_result, previous.outputs
        acted = [(env, int(number)) for number in previous.agent_ids]
        if outputs:
            self._note_entropy(outputs["entropy"])
        for key in acted:
            if key in agents:
                agents[key].outputs = outputs
        ended = self._note_batch(endings, env, done=True)
        self._note_batch(decisions, env, done=False)
        if ended and self._groups:
            self._leave_groups(env, ended)
        for key in acted:
            if key in agents:
                agents[key].earlier_outputs = outputs

    def end_episode(self) -> None:
        # Like ML-Agents, this keeps an agent that has not yet taken a step.
        for key, agent in list(self._last_step_result.items()):
            if agent.steps is not None:
                self._forget(key)

    def _note_entropy(self, values: Any) -> None:
        reporter, name = self._stats_reporter, "Policy/Entropy"
        one_by_one = len(values) if self._is_each_stat_watched else 1
        with reporter.lock:
            for value in values[:one_by_one]:
                reporter.add_stat(name, value)
            reporter.stats_dict[reporter.category][name].extend(values[one_by_one:])

    def _note_batch(self, batch: Any, env: int, *, done: bool) -> list[int]:
        """Returns the agents' ids."""
        numbers: list[int] = batch.agent_id.tolist()
        # An agent that is in the batch twice counts twice, both times with its last row.
        rows = {number: row for row, number in enumerate(numbers)}
        if any(batch.group_id):
            self._note_members(batch, env, numbers, rows, done)
        agents = self._last_step_result
        for number in numbers:
            row, agent = rows[number], agents.get((env, number))
            if agent is None:
                if done:
                    continue
                agent = agents[env, number] = _Agent(get_global_agent_id(env, number))
            elif agent.outputs is not None:
                self._note_step(agent, (env, number), batch, row, done)
            if not done:
                agent.decisions, agent.row = batch, row
        return numbers

    def _note_members(
        self, batch: Any, env: int, numbers: list[int], rows: dict[int, int], done: bool
    ) -> None:
        for number in numbers:
            row, agent = rows[number], self._last_step_result.get((env, number))
            if batch.group_id[row] > 0 and agent is not None and agent.outputs is not None:
                members = self._groups.setdefault((env, batch.group_id[row]), {})
                members[number] = Step(agent.decisions, agent.row, agent.outputs, batch, row, done)

    def _note_step(
        self, agent: _Agent, key: tuple[int, int], batch: Any, row: int, done: bool
    ) -> None:
        step = Step(agent.decisions, agent.row, agent.outputs, batch, row, done)
        step.earlier_outputs = agent.earlier_outputs
        if self.policy.use_recurrent:
            step.memory = self.policy.previous_memory_dict.get(agent.name, self._no_memory)
        if self._groups:
            members = self._groups.get((key[0], batch.group_id[row]), {})
            step.mates = [mate for number, mate in members.items() if number != key[1]]
        if agent.steps is None:
            agent.steps = []
        agent.steps.append(step)
        if done or len(agent.steps) >= self._max_trajectory_length:
            self.trajectory_queue.put(Trajectory(agent.steps, agent.name, self._behavior_id))
            agent.steps = []
        if done:
            self._stats_reporter.add_stat("Environment/Episode Length", agent.length)
            self._forget(key)
        else:
            agent.length += 1

    def _leave_groups(self, env: int, numbers: list[int]) -> None:
        for key in [it for it in self._groups if it[0] == env]:
            for number in numbers:
                self._groups[key].pop(number, None)
            if not self._groups[key]:
                del self._groups[key]

    def _forget(self, key: tuple[int, int]) -> None:
        self.policy.remove_memories([self._last_step_result.pop(key).name])
