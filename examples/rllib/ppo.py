"""Trains a build with RLlib's PPO.

fleet run --variant rllib --env BUILD --num-envs 2 --code examples/rllib -- python ppo.py
"""

from ray.rllib.algorithms.ppo import PPOConfig
from training import train

train(
    PPOConfig()
    .training(train_batch_size_per_learner=4000, minibatch_size=256, num_epochs=4, lr=1e-3)
    .training(lambda_=0.95, vf_loss_coeff=0.5)
    .rl_module(model_config={"fcnet_hiddens": [64, 64], "free_log_std": True})
)
