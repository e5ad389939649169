"""Trains a build with RLlib's IMPALA, with an LSTM and two passes over each batch.

fleet run --variant rllib --env BUILD --num-envs 2 --code examples/rllib -- python impala.py
"""

from ray.rllib.algorithms.impala import IMPALAConfig
from training import train

train(
    IMPALAConfig()
    .training(train_batch_size_per_learner=500, num_epochs=2, lr=1e-3, entropy_coeff=0.001)
    .reporting(min_time_s_per_iteration=5)
    .rl_module(
        model_config={
            "fcnet_hiddens": [64],
            "use_lstm": True,
            "lstm_cell_size": 32,
            "max_seq_len": 20,
        }
    )
)
