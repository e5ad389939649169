"""One environment for each of RLlib's env runners, on whichever node Ray puts it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ray
from ray.rllib.env import multi_agent_env

from fleet import envs
from fleet.agent.job import TRAINER_VARIABLE
from fleet.envs.claiming import ClaimedChannel
from fleet.envs.episodes import Episodes
from fleet.envs.pooled import PooledEnvironment
from fleet.envs.ray_link import RelayedChannel


def env_config(**more: Any) -> dict[str, Any]:
    """Tells runners where the pool is. Call it in the trainer's own process."""
    if not ray.is_initialized():
        ray.init()
    node = ray.get_runtime_context().get_node_id()
    return {"fleet_home": str(envs.home()), "fleet_node": node, **more}


def behavior_of(agent: str, *_: object, **__: object) -> str:
    """A `policy_mapping_fn`: one policy for each behaviour, whatever the team."""
    return agent.rpartition("/")[0].partition("?")[0]


class MultiAgentEnv(multi_agent_env.MultiAgentEnv):  # type: ignore[misc]
    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        """`config` is from `env_config`, and may add `max_cycles` and `side_channels`."""
        super().__init__()
        config = config or {}
        self._max_cycles = config.get("max_cycles")
        side_channels = config.get("side_channels", list)()
        self._episodes = Episodes(
            PooledEnvironment(_channel(config), side_channels), together=False
        )
        self.possible_agents = list(self._episodes.everyone)
        self.agents = list(self.possible_agents)
        self.observation_spaces = self._episodes.observation_spaces
        self.action_spaces = self._episodes.action_spaces

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[Any, Any]:
        """The seed is not for the player: RLlib's own check gives every runner the same one."""
        super().reset(seed=seed)
        first = self._episodes.reset(None)
        self.agents = list(self._episodes.live)
        return first

    def step(self, action_dict: Mapping[str, Any]) -> tuple[Any, ...]:
        before = self._episodes.live
        seen, rewards, terminated, truncated, infos = self._episodes.step(
            action_dict, self._max_cycles
        )
        # RLlib wants those listed that have just ended, too.
        self.agents = list({**before, **seen})
        is_over, was_cut = not self._episodes.live, any(truncated.values())
        terminated["__all__"] = is_over and not was_cut
        truncated["__all__"] = is_over and was_cut
        return seen, rewards, terminated, truncated, infos

    def close(self) -> None:
        self._episodes.close()


def _channel(config: Mapping[str, Any]) -> Any:
    if "fleet_node" not in config:
        if ray.is_initialized() and not os.environ.get(TRAINER_VARIABLE):
            raise RuntimeError("Give RLlib env_config=fleet.envs.rllib.env_config().")
        return ClaimedChannel(envs.home())
    if ray.get_runtime_context().get_node_id() == config["fleet_node"]:
        return ClaimedChannel(Path(config["fleet_home"]))
    return RelayedChannel(config["fleet_home"], config["fleet_node"])
