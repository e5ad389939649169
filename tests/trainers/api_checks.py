"""Holds `fleet.envs` to the checks of Gymnasium and PettingZoo. Prints what has passed."""

import uuid
import warnings

import gymnasium
import numpy as np
import pettingzoo.test
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from mlagents_envs.base_env import BaseEnv
from mlagents_envs.side_channel.raw_bytes_channel import RawBytesChannel

from fleet import envs
from fleet.envs.parallel import ParallelEnv
from fleet.envs.vector import VectorEnv


class FirstAgent(gymnasium.Env):
    """Gymnasium's checker is for single environments."""

    def __init__(self, vector):
        self.vector = vector
        self.observation_space = vector.single_observation_space
        self.action_space = vector.single_action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.vector.reset(seed=seed, options=options)[0][0], {}

    def step(self, action):
        seen, rewards, ended, cut, _ = self.vector.step(np.stack([action] * self.vector.num_envs))
        return seen[0], rewards[0], bool(ended[0]), bool(cut[0]), {}


echo = RawBytesChannel(uuid.UUID("f1ee7000-0000-4000-8000-00000000ec40"))
env = envs.connect([echo])
echo.send_raw_data(b"hello")
env.reset()
assert isinstance(env, BaseEnv) and echo.get_and_clear_received_messages() == [b"hello"]
env.close()
print("Passed BaseEnv")

vector = VectorEnv()
check_env(FirstAgent(vector), skip_render_check=True)
recorded, episodes = RecordEpisodeStatistics(vector), 0
assert recorded.reset()[0] in vector.observation_space
for _ in range(60):
    seen, rewards, ended, cut, info = recorded.step(vector.action_space.sample())
    assert seen in vector.observation_space and rewards.shape == (vector.num_envs,)
    for index in np.flatnonzero(ended | cut):
        assert info["final_obs"][index] in vector.single_observation_space
        episodes += 1
assert episodes > vector.num_envs / 2
print(f"Passed Gymnasium with {vector.num_envs} agents")
vector.close()

warnings.simplefilter("error", UserWarning)  # Most of its findings are only warnings.
parallel = ParallelEnv()
pettingzoo.test.parallel_api_test(parallel, num_cycles=200)
parallel.close()
pettingzoo.test.parallel_seed_test(ParallelEnv, num_cycles=20)
print("Passed PettingZoo")
