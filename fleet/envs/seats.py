"""Gives each agent a stable name, its "seat". Unity's own ids change as agents are respawned."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from fleet.envs.pooled import PooledEnvironment
from fleet.envs.spaces import observation_of, write_action

# How many of the player's steps a seat is waited for.
MOST_STEPS = 1000


@dataclass
class Turn:
    """What one seat has observed and earned since its last action."""

    observation: Any = None
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    # Of the episode that has ended. `observation` is then the next one's first, if that has come.
    last_observation: Any = None
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def ended(self) -> bool:
        return self.terminated or self.truncated


class Seats:
    def __init__(self, env: PooledEnvironment) -> None:
        """Steps the scene until an agent decides twice, and makes a seat for each agent seen."""
        self.env, env.counts_itself = env, False
        # The behaviour of each seat; the seat of each agent that is mid-episode, and its last.
        self.behaviors: dict[str, str] = {}
        self._taken: dict[tuple[str, int], str] = {}
        self._former: dict[str, tuple[str, int]] = {}
        self._actions: dict[str, Any] = {}
        env.reset()
        seen: set[tuple[str, int]] = set()
        for _ in range(MOST_STEPS):
            deciding = {
                (name, agent)
                for name in env.behavior_specs
                for agent in env.get_steps(name)[0].agent_id.tolist()
            }
            has_repeated, seen = bool(seen & deciding), seen | deciding
            if has_repeated:
                break
            env.step()
        for behavior, _ in sorted(seen):
            number = list(self.behaviors.values()).count(behavior)
            self.behaviors[f"{behavior}/{number}"] = behavior

    def spec(self, seat: str) -> Any:
        return self.env.behavior_specs[self.behaviors[seat]]

    def reset(self, seats: Collection[str], seed: int | None, *, together: bool) -> dict[str, Turn]:
        if seed is not None:
            self.env.restart(seed)
        self.env.reset()
        self._taken, self._former, self._actions = {}, {}, {}
        turns: dict[str, Turn] = {}
        for _ in range(MOST_STEPS):
            self._read(turns, seats)
            ready = {seat: it for seat, it in turns.items() if it.observation is not None}
            if ready and (len(ready) == len(seats) or not together):
                return {seat: Turn(it.observation, info=it.info) for seat, it in ready.items()}
            self._advance()
        raise _silent(set(seats) - set(turns))

    def step(
        self, actions: Mapping[str, Any], seats: Collection[str], *, together: bool, renew: bool
    ) -> dict[str, Turn]:
        """Plays until one of the seats has a turn, or `together` all.

        With `renew`, a seat whose episode ends is also waited for until its next one begins.
        """
        self._actions.update(actions)
        turns: dict[str, Turn] = {}
        for _ in range(MOST_STEPS):
            self._advance()
            self._read(turns, seats)
            ready = [
                seat
                for seat, it in turns.items()
                if it.observation is not None or (it.ended and not renew)
            ]
            if ready and (len(ready) == len(seats) or not together):
                for seat, turn in turns.items():
                    self.env.tally.note(self.behaviors[seat], seat, turn.reward, turn.ended)
                return turns
        raise _silent(set(seats) - set(ready))

    def _advance(self) -> None:
        """An agent that decides again before the others repeats its action."""
        for behavior, spec in self.env.behavior_specs.items():
            agents = self.env.get_steps(behavior)[0].agent_id.tolist()
            actions = spec.action_spec.empty_action(len(agents))
            for row, agent in enumerate(agents):
                seat = self._taken.get((behavior, agent))
                if seat in self._actions:
                    write_action(actions, row, self._actions[seat])
            self.env.set_actions(behavior, actions)
        self.env.step()

    def _read(self, turns: dict[str, Turn], seats: Collection[str]) -> None:
        for behavior in self.env.behavior_specs:
            deciding, ending = self.env.get_steps(behavior)
            for row, agent in enumerate(ending.agent_id.tolist()):
                seat = self._taken.pop((behavior, agent), "")
                self._actions.pop(seat, None)
                if seat in seats:
                    turn = turns.setdefault(seat, Turn())
                    if not turn.ended:
                        turn.reward += _reward(ending, row)
                        turn.truncated = bool(ending.interrupted[row])
                        turn.terminated = not turn.truncated
                        turn.last_observation = observation_of(ending, row)
                    turn.observation = None
            for row, agent in enumerate(deciding.agent_id.tolist()):
                seat = self._seat_of((behavior, agent))
                if seat in seats:
                    turn = turns.setdefault(seat, Turn())
                    turn.reward += 0 if turn.ended else _reward(deciding, row)
                    turn.observation = observation_of(deciding, row)
                    if deciding.action_mask:
                        turn.info["action_masks"] = tuple(~it[row] for it in deciding.action_mask)

    def _seat_of(self, agent: tuple[str, int]) -> str:
        if agent not in self._taken:
            taken = set(self._taken.values())
            free = [
                it for it, name in self.behaviors.items() if name == agent[0] and it not in taken
            ]
            if not free:
                warnings.warn(
                    f"{agent[0]} has more agents than it began with. The rest take no actions; "
                    "envs.connect() reaches all of them.",
                    stacklevel=1,
                )
                return ""
            seat = next((it for it in free if self._former.get(it) == agent), free[0])
            self._taken[agent], self._former[seat] = seat, agent
        return self._taken[agent]


def _reward(steps: Any, row: int) -> float:
    return float(steps.reward[row] + steps.group_reward[row])


def _silent(seats: Collection[str]) -> RuntimeError:
    return RuntimeError(
        f"{', '.join(sorted(seats)[:5]) or 'The agents'} asked for no decision in {MOST_STEPS} "
        "steps. For a scene whose agents come and go, use envs.connect()."
    )
