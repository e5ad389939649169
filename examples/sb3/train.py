"""Trains every agent of a build with Stable-Baselines3's PPO.

fleet run --env BUILD --num-envs 2 --code examples/sb3 -- python train.py [STEPS]
"""

import sys
from pathlib import Path
from typing import Any

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from fleet import envs
from fleet.envs.vector import VectorEnv


class Agents(VecEnv):  # type: ignore[misc]
    """Stable-Baselines3 has a vector API of its own."""

    def __init__(self, env: VectorEnv) -> None:
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        return self.env.reset()[0]

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        seen, rewards, terminated, truncated, info = self.env.step(self.actions)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": it} for it in truncated]
        for index in (terminated | truncated).nonzero()[0]:
            infos[index]["terminal_observation"] = info["final_obs"][index]
        return seen, rewards, terminated | truncated, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, name: str, indices: object = None) -> list[Any]:
        return [getattr(self.env, name)] * int(self.num_envs)

    def env_is_wrapped(self, *_: object, **__: object) -> list[bool]:
        return [False] * int(self.num_envs)

    set_attr = env_method = None


steps = int(sys.argv[1]) if sys.argv[1:] else 200_000
agents = Agents(VectorEnv())
if envs.resuming() and Path("model.zip").exists():
    model = PPO.load("model.zip", agents)
else:
    model = PPO("MlpPolicy", agents, n_steps=128, batch_size=256, n_epochs=4, learning_rate=1e-3)
try:
    while model.num_timesteps < steps:
        model.learn(20_000, reset_num_timesteps=False)
        model.save("model.zip")
        envs.note_checkpoint(model.num_timesteps)
except KeyboardInterrupt:  # fleet stop
    model.save("model.zip")
agents.close()
